"""Finds a part by the name that params.yaml gives it: a built-in's short name, or plugins.module:Name."""

import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

from cueword.core.errors import CuewordError, suggestion
from cueword.core.files import checksums

_PLUGIN = re.compile(r"plugins(\.[^\W\d]\w*)+:[^\W\d]\w*")
_chosen: Path | None = None


@dataclass(frozen=True)
class Registry[Part]:
    """Parts are given by address, module:Name, so that using one neither imports nor stamps the others."""

    seam: str
    base: str
    built_in: Mapping[str, str]

    def address(self, name: object, where: str) -> str:
        if isinstance(name, str) and (name in self.built_in or is_plugin(name)):
            return self.built_in.get(name, name)
        choices = f"one of {', '.join(self.built_in)}, or plugins.FILE:CLASS"
        raise CuewordError(f"{where}: must be {choices}, not {name!r}{suggestion(str(name), self.built_in)}")

    def load(self, name: object, where: str) -> type[Part]:
        address = self.address(name, where)
        part: type[Part] = self._plugin(address, where) if is_plugin(address) else _attribute(address)
        return part

    def _plugin(self, address: str, where: str) -> Any:
        module, _, name = address.partition(":")
        if not (file := plugin_file(module)):
            raise CuewordError(
                f"{where}: needs the plug-in {self.seam} {address}, and there is no {module.replace('.', '/')}.py "
                "here. Run this in the workspace that has it. To open a bundle elsewhere, give --plugins DIR"
            )
        _mount(plugin_folder())
        try:
            part = getattr(import_module(module), name, None)
        except Exception as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
            place = f", line {lines[-1]}" if lines else ""
            raise CuewordError(f"{where}: {file}{place}: {type(error).__name__}: {error}") from None
        if not (isinstance(part, type) and issubclass(part, _attribute(self.base))):
            raise CuewordError(f"{where}: {file} must have a class {name} that extends {self.base.partition(':')[2]}")
        if missing := sorted(getattr(part, "__abstractmethods__", ())):
            raise CuewordError(f"{where}: {name} in {file} must define {', '.join(missing)}")
        return part


def is_plugin(name: str) -> bool:
    return bool(_PLUGIN.fullmatch(name))


@contextmanager
def plugin_errors() -> Iterator[None]:
    """A fault in a plug-in is its author's to mend, so it is named by file and line."""
    try:
        yield
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        own = [
            (each.f_code, line) for each, line in frames if each.f_globals.get("__name__", "").startswith("plugins.")
        ]
        if not own or isinstance(error, CuewordError):
            raise
        code, line = own[-1]
        place = f"{code.co_filename}, line {line}, in {code.co_name}"
        raise CuewordError(f"{place}: {type(error).__name__}: {error}") from None


def naming_plugin_errors[Part](work: Callable[..., Part], *arguments: object) -> Part:
    """For work in another process, from which an error comes back without its frames."""
    with plugin_errors():
        return work(*arguments)


def use_plugins(folder: Path | None) -> None:
    """Take plug-ins from this folder, or with None from the workspace in the current folder."""
    global _chosen
    if folder and not folder.is_dir():
        raise CuewordError(f"{folder} is not a folder of plug-ins")
    _chosen = folder and folder.resolve()


def in_workspace() -> bool:
    """Whether the current folder is one. A bundle dressed as a workspace is none, even to one who stands in it."""
    here = Path.cwd()
    in_bundle = any((folder / "bundle.json").exists() for folder in (here, *here.parents))
    return (here / "params.yaml").is_file() and not in_bundle


def plugin_folder() -> Path | None:
    """Only the user chooses code to run."""
    own = Path.cwd() / "plugins"
    return _chosen or (own if in_workspace() and own.is_dir() else None)


def plugin_file(module: str) -> Path | None:
    return module_file(folder, module) if (folder := plugin_folder()) else None


def module_file(package: Path, module: str) -> Path | None:
    """The source of a module, given the folder of its top package."""
    path = package.joinpath(*module.split(".")[1:])
    candidates = [path / "__init__.py", *([path.with_suffix(".py")] if path != package else [])]
    return next(filter(Path.is_file, candidates), None)


def _mount(folder: Path | None) -> None:
    """Make the folder the package `plugins`. A Dask worker outlives a run, so it must forget files that change."""
    assert folder
    state = (folder, checksums(folder, "*.py"))
    if getattr(sys.modules.get("plugins"), "_state", None) != state:
        for name in [name for name in sys.modules if name.partition(".")[0] == "plugins"]:
            del sys.modules[name]
        sys.modules["plugins"] = ModuleType("plugins")
        vars(sys.modules["plugins"]).update(__path__=[str(folder)], _state=state)
        invalidate_caches()


def _attribute(address: str) -> Any:
    module, _, name = address.partition(":")
    return getattr(import_module(module), name)
