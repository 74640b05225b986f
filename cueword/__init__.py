"""Cue-word driven response generation. `cueword.load(MODEL_DIR).respond(posts)` answers posts."""

import os
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cueword.systems.system import System

# By default torch's threads spin so long between operations that one other busy process can make training
# a hundred times slower. OpenMP reads this once, when torch is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")


def load(folder: str | PathLike[str], device: str = "auto") -> "System":
    """Open a model bundle, on a CUDA device if there is one."""
    # Imported late, so that importing any other part of the package does not load torch.
    system: System = import_module("cueword.systems.system").System(folder, device)
    return system
