"""What surrounds every stage: plain errors, the version's pin, and a watch on what DVC will record.

DVC hashes a stage's parameters and inputs when the stage ends. An edit made while it ran would be recorded as
the cause of a result that never saw it, so such a stage fails instead.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from cueword.core.errors import CuewordError, plain_errors
from cueword.core.files import fingerprint, read_json
from cueword.core.orphans import end_when
from cueword.core.registry import plugin_errors
from cueword.core.settings import PARAMS, PARAMS_COPY, read_params, value_at
from cueword.workspace.pin import require_pinned_version
from cueword.workspace.stamps import STAMPS, recall_syntax, stage_stamp


@contextmanager
def stage() -> Iterator[None]:
    with plain_errors(), plugin_errors():
        require_pinned_version()
        if not (name := os.environ.get("DVC_STAGE", "").rpartition(":")[2]):  # run by hand, so nothing is recorded
            yield
            return
        _end_with_dvc()
        recall_syntax()
        if (file := STAMPS / f"{name}.json").exists() and read_json(file) != stage_stamp(name):
            raise CuewordError(f"the code of {name} has changed since it was stamped. Run `dvc repro`, without -s")
        with _steady_params():
            before = _causes(name)
            yield
        after = _causes(name)
        if changed := [cause for cause in before | after if before.get(cause) != after.get(cause)]:
            raise CuewordError(
                f"{', '.join(changed)} changed while {name} ran, so its result is not recorded. Run `dvc repro` again. "
                "If you undo the change first, long work goes on from where it was"
            )


@contextmanager
def _steady_params() -> Iterator[None]:
    """An edit that is made and undone while a stage runs leaves no trace at its end, so the stage must not see it."""
    with TemporaryDirectory(prefix="cueword-") as folder:
        os.environ[PARAMS_COPY] = str(shutil.copy(PARAMS, folder))
        try:
            yield
        finally:
            del os.environ[PARAMS_COPY]


def _end_with_dvc() -> None:
    """DVC passes no signal on. Some shells stay between it and the stage, so then the grandparent is watched too."""
    parent = psutil.Process(os.getppid())
    depth = 2 if parent.name().endswith("sh") else 1

    def ancestors() -> list[int]:
        try:
            return [os.getppid(), parent.ppid()][:depth]
        except psutil.NoSuchProcess:
            return []

    at_start = ancestors()
    end_when(lambda: ancestors() != at_start)


def _causes(name: str) -> dict[str, object]:
    script, _, key = name.partition("@")
    declared = read_params(Path("dvc.yaml"))["stages"].get(script, {})
    declared = declared.get("do", declared)
    params = read_params()
    causes: dict[str, object] = {}
    for each in declared.get("params", []):
        path = each.replace("${key}", key) if isinstance(each, str) else ""
        causes[path or "params.yaml"] = fingerprint(repr(value_at(params, path)))
    for dependency in (each.replace("${key}", key) for each in declared.get("deps", [])):
        if Path(dependency).parent == STAMPS:
            causes["its code"] = stage_stamp(name)
        else:
            causes[dependency] = _listing(Path(dependency))
    return causes


def _listing(path: Path) -> dict[Path, tuple[int, int]]:
    """Sizes and times, without the files that .dvcignore hides."""
    files = [each for each in [path, *path.rglob("*")] if each.is_file()]
    seen = (each for each in files if not each.name.startswith((".", "~$")) and each.suffix != ".partial")
    return {file: (file.stat().st_size, file.stat().st_mtime_ns) for file in seen}
