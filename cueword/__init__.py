"""Cue-word driven response generation.

`cueword.load(MODEL_DIR).respond(posts)` answers posts, and `cueword.score(TEST, {NAME: FILE})` compares responses.
"""

import os
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cueword.scoring.score import score as score
    from cueword.systems.system import System

# By default torch's threads spin so long between operations that one other busy process can make training
# a hundred times slower. OpenMP reads this once, when torch is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")


def load(folder: str | PathLike[str], device: str = "auto", plugins: str | PathLike[str] | None = None) -> "System":
    """Open a model bundle, on a CUDA device if there is one.

    Any plug-in that it needs comes from the folder `plugins`, or else from the workspace in the current folder.
    """
    # Imported late, so that importing any other part of the package stays quick.
    loading = import_module("cueword.systems.loading")
    system: System = loading.load_system(Path(folder), device, None if plugins is None else Path(plugins))
    return system


def __getattr__(name: str) -> Any:
    if name == "score":  # late, for the same reason
        return import_module("cueword.scoring.score").score
    raise AttributeError(f"module 'cueword' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), "score"]
