"""The processes that train one model together under torchrun. One process alone is a group of one."""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn

from cueword.core.devices import choose_device
from cueword.core.errors import CuewordError
from cueword.core.orphans import end_with_parent
from cueword.models.batch import Batch
from cueword.models.methods.base import Phase

_RENDEZVOUS, _LAUNCHER = "CUEWORD_RENDEZVOUS", "CUEWORD_LAUNCHER"


@dataclass(frozen=True)
class ProcessGroup:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def is_main(self) -> bool:
        """Only the main process writes and shows anything."""
        return self.rank == 0

    def loss_of(self, phase: Phase) -> Callable[[Batch], Tensor]:
        """The phase's loss, whose backward pass leaves each member with the mean of all members' gradients."""
        return nn.parallel.DistributedDataParallel(_Loss(phase)) if self.size > 1 else phase.loss

    @contextmanager
    def averaging(self, statistics: list[Tensor], share: float) -> Iterator[None]:
        """What the block changes in these tensors becomes the group's mean, in which this member has `share`."""
        before = [each.clone() for each in statistics if self.size > 1]
        yield
        for statistic, earlier in zip(statistics, before, strict=False):
            changed = self.total((statistic != earlier).float()) > 0
            statistic.copy_(torch.where(changed, self.total(statistic * share), earlier))

    def total(self, values: Tensor) -> Tensor:
        """Summed over the group, in place."""
        if self.size > 1:
            dist.all_reduce(values)
        return values

    def gather(self, value: Any) -> list[Any]:
        values = [value] * self.size
        if self.size > 1:
            dist.all_gather_object(values, value)
        return values


class _Loss(nn.Module):
    def __init__(self, phase: Phase) -> None:
        super().__init__()
        self.learned, self.loss = nn.ParameterList(phase.parameters), phase.loss

    def forward(self, batch: Batch) -> Tensor:
        # The group waits for every gradient, so a parameter that the loss leaves out must get one of zero.
        return self.loss(batch) + 0 * sum(each.flatten()[:1].sum() for each in self.learned)


def require_gpus(device_name: str, processes: int) -> None:
    gpus = torch.cuda.device_count()
    if processes > gpus and choose_device(device_name).type == "cuda":
        raise CuewordError(f"runtime.training_processes: each needs a GPU of its own, and there are {gpus}")


@contextmanager
def process_group(device_name: str) -> Iterator[ProcessGroup]:
    if not dist.is_torchelastic_launched():
        yield ProcessGroup(choose_device(device_name))
        return
    end_with_parent()
    if int(os.environ.get(_LAUNCHER, os.getppid())) != os.getppid():  # it was killed while this one imported torch
        raise KeyboardInterrupt
    require_gpus(device_name, int(os.environ["LOCAL_WORLD_SIZE"]))
    if (device := choose_device(device_name, int(os.environ["LOCAL_RANK"]))).type == "cuda":
        torch.cuda.set_device(device)
    group = ProcessGroup(device, int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
    backend = dist.get_default_backend_for_device(device)
    dist.init_process_group(backend, os.environ.get(_RENDEZVOUS, "env://"), rank=group.rank, world_size=group.size)
    yield group
    dist.barrier()
    dist.destroy_process_group()


def launch(processes: int, module: str, *arguments: str) -> None:
    """Run a module under torchrun on this machine. The group meets in files and talks over loopback only."""
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
    from torch.distributed.run import main as torchrun

    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    with TemporaryDirectory() as folder:
        os.environ.update(
            {
                _RENDEZVOUS: Path(folder, "group").as_uri(),
                _LAUNCHER: str(os.getpid()),
                "GLOO_SOCKET_IFNAME": loopback,
                "NCCL_SOCKET_IFNAME": loopback,
                "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",  # that store would listen on every address
                "OMP_NUM_THREADS": str(max(torch.get_num_threads() // processes, 1)),
            }
        )
        meeting = ["--rdzv-backend=c10d", "--rdzv-conf=store_type=file", f"--rdzv-endpoint={Path(folder, 'agent')}"]
        try:
            torchrun([f"--nproc-per-node={processes}", *meeting, "--local-addr=127.0.0.1", "-m", module, *arguments])
        except ChildFailedError as error:
            rank, failure = error.get_first_failure()
            raise CuewordError(
                f"training process {rank} ended with code {failure.exitcode}. Run again to go on from the checkpoint"
            ) from None
