"""Several bundles at once, each known by its folder's name."""

import os
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.systems.system import System


def load_systems(folders: Sequence[Path], device: str) -> dict[str, System]:
    named: dict[str, Path] = {}
    for folder in folders:
        name = Path(os.path.abspath(folder)).name  # noqa: PTH100  `resolve` would lose a link's own name
        if name in named:
            raise CuewordError(
                f"{named[name]} and {folder} would both be called {name}. Rename one, or give a link with another name"
            )
        named[name] = folder
    with tqdm(named.items(), desc="loading", unit=" systems", delay=2, disable=None, leave=False) as loading:
        return {name: System(folder, device) for name, folder in loading}
