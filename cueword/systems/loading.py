"""From bundles to the systems that they hold."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.core.registry import use_plugins
from cueword.systems import SYSTEMS
from cueword.systems.bundle import Bundle, open_bundle
from cueword.systems.system import System

_CHOOSING_PLUGINS = threading.RLock()  # the choice is the whole process's


def open_system(bundle: Bundle, device: str, plugins: Path | None) -> System:
    with _CHOOSING_PLUGINS:
        use_plugins(plugins)
        try:
            return SYSTEMS.load(bundle.type, str(bundle.folder))(bundle, device)
        finally:
            use_plugins(None)


def load_system(folder: Path, device: str, plugins: Path | None) -> System:
    """Ready to respond at once."""
    system = open_system(open_bundle(folder), device, plugins)
    system.warm_up()
    return system


def load_systems(folders: Sequence[Path], device: str, plugins: Path | None) -> dict[str, System]:
    """Each by its folder's name."""
    named: dict[str, Path] = {}
    for folder in folders:
        name = Path(os.path.abspath(folder)).name  # noqa: PTH100  `resolve` would lose a link's own name
        if name in named:
            raise CuewordError(
                f"{named[name]} and {folder} would both be called {name}. Rename one, or give a link with another name"
            )
        named[name] = folder
    with tqdm(named.items(), desc="loading", unit=" systems", delay=2, disable=None, leave=False) as loading:
        return {name: load_system(folder, device, plugins) for name, folder in loading}
