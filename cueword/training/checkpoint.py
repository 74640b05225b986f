"""All that a run needs to go on exactly where it stopped, in one file that is replaced whole.

It holds no random state: data order and dropout are seeded from the epoch and the step.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from torch import Tensor

from cueword.core.errors import CuewordError, note
from cueword.core.files import publishing_folder
from cueword.models.storage import save_tensors

Record = dict[str, Any]  # one validation: a row of the learning curves
_FILE = "checkpoint.safetensors"


@dataclass
class Progress:
    phase: int = 0
    epoch: int = 0  # finished epochs of this phase
    batch: int = 0  # finished batches of this epoch
    step: int = 0  # of this phase
    plateaus: int = 0  # epochs of this phase that did not lower validation loss
    waited: int = 0  # epochs since one did
    loss_sum: float = 0.0  # of this epoch's batches, over all their terms
    terms: int = 0  # target tokens, or pairs
    history: list[Record] = field(default_factory=list)

    @property
    def epochs_begun(self) -> int:
        return self.epoch + bool(self.batch)

    @property
    def train_loss(self) -> float:
        return self.loss_sum / self.terms


@dataclass
class Checkpoint:
    progress: Progress
    weights: dict[str, Tensor]
    best_weights: dict[str, Tensor]
    moments: dict[str, Tensor]  # the optimiser's state

    def save(self, folder: Path) -> None:
        groups = {"weights": self.weights, "best": self.best_weights, "moments": self.moments}
        tensors = {f"{group}/{name}": tensor for group, named in groups.items() for name, tensor in named.items()}
        # A folder of its own holds whatever a killed write leaves behind, until the next write clears it.
        with publishing_folder(folder / "writing") as draft:
            save_tensors(tensors, draft / _FILE, {"progress": json.dumps(asdict(self.progress))})
            with (draft / _FILE).open("rb+") as file:
                os.fsync(file.fileno())
            (draft / _FILE).replace(folder / _FILE)

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint | None":
        if not (folder / _FILE).exists():
            return None
        groups: dict[str, dict[str, Tensor]] = {"weights": {}, "best": {}, "moments": {}}
        try:
            with safe_open(folder / _FILE, "pt") as file:
                progress = Progress(**json.loads(file.metadata()["progress"]))
                for key in file.keys():  # noqa: SIM118 (not a dict)
                    group, name = key.split("/", 1)
                    groups[group][name] = file.get_tensor(key).clone()
        except SafetensorError as error:
            raise CuewordError(f"{folder / _FILE} is damaged ({error}); delete it to train from the start") from None
        return cls(progress, groups["weights"], groups["best"], groups["moments"])


@contextmanager
def training_lock(checkpoints: Path) -> Iterator[None]:
    """Wait until no other run uses these checkpoints. The system frees the lock of one that is killed."""
    checkpoints.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(checkpoints.with_name(f"{checkpoints.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        note(f"another process is training in {checkpoints}; waiting for it to end")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
