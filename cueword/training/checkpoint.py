"""All that a run needs to go on exactly where it stopped, in one file that is replaced whole."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from cueword.errors import CuewordError
from cueword.files import publishing_folder
from cueword.models.kinds import save_tensors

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
    loss_sum: float = 0.0  # of this epoch's batches, each times its target tokens
    tokens: int = 0
    history: list[Record] = field(default_factory=list)


@dataclass
class Checkpoint:
    progress: Progress
    weights: dict[str, Tensor]
    best_weights: dict[str, Tensor]
    optimiser: dict[int, dict[str, Tensor]]
    random_states: dict[str, Tensor]  # by kind of device

    def save(self, folder: Path) -> None:
        moments = {f"{index}/{name}": value for index, state in self.optimiser.items() for name, value in state.items()}
        groups = {"weights": self.weights, "best": self.best_weights, "moments": moments, "random": self.random_states}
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
        groups: dict[str, dict[str, Tensor]] = {"weights": {}, "best": {}, "moments": {}, "random": {}}
        try:
            with safe_open(folder / _FILE, "pt") as file:
                progress = Progress(**json.loads(file.metadata()["progress"]))
                for key in file.keys():  # noqa: SIM118 (not a dict)
                    group, name = key.split("/", 1)
                    groups[group][name] = file.get_tensor(key).clone()
        except SafetensorError as error:
            raise CuewordError(f"{folder / _FILE} is damaged ({error}); delete it to train from the start") from None
        optimiser: dict[int, dict[str, Tensor]] = {}
        for key, tensor in groups["moments"].items():
            index, name = key.split("/")
            optimiser.setdefault(int(index), {})[name] = tensor
        return cls(progress, groups["weights"], groups["best"], optimiser, groups["random"])


def random_states(device: torch.device) -> dict[str, Tensor]:
    return {"cpu": torch.get_rng_state()} | ({"cuda": torch.cuda.get_rng_state()} if device.type == "cuda" else {})


def restore_random_states(states: dict[str, Tensor], device: torch.device) -> None:
    torch.set_rng_state(states["cpu"])
    if device.type == "cuda" and "cuda" in states:
        torch.cuda.set_rng_state(states["cuda"])
