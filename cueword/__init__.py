"""Cue-word driven response generation. `cueword.load(MODEL_DIR).respond(posts)` answers posts."""

from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cueword.systems.system import System


def load(folder: str | PathLike[str], device: str = "auto") -> "System":
    """Open a model bundle, on a CUDA device if there is one."""
    # Imported late, so that importing any other part of the package does not load torch.
    system: System = import_module("cueword.systems.system").System(folder, device)
    return system
