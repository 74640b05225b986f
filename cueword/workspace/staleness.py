"""Whether a revision's reports are those of its parameters, inputs and code. Nothing is run or fetched.

`dvc status` cannot tell: it knows only the workspace, and takes data that is merely absent for changed.
"""

from collections.abc import Sequence
from contextlib import chdir, nullcontext
from dataclasses import dataclass
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from dvc.dependency import ParamsDependency
from dvc.output import Output
from dvc.repo import Repo
from dvc.repo.reproduce import get_active_graph, plan_repro
from dvc.stage import Stage
from dvc_data.hashfile.build import build
from dvc_data.hashfile.hash import file_md5
from dvc_data.hashfile.tree import Tree

from cueword.core.files import write_json
from cueword.workspace.stamps import STAMPS, stage_stamp

_METRICS = "reports/metrics.json"
_GUARDS = ("stamps", "check_params")  # they read all of params.yaml, and put nothing into a result


def stale_stages(repo: Repo, commit: str | None) -> list[str]:
    """The stages that lead to the metrics and are out of date, first to last. None is the workspace.

    A stage is not named merely because one before it is.
    """
    with repo.switch(commit) if commit else nullcontext():
        records = _Records(repo, in_workspace=not commit)
        last = [out.stage for out in repo.index.outs if _path(out) == records.root / _METRICS]
        stages = plan_repro(get_active_graph(repo.index.graph), last) if last else []
        judged = (stage for stage in stages if stage.cmd and not stage.frozen and stage.name not in _GUARDS)
        return [stage.name for stage in judged if records.is_stale(stage)]


@dataclass(frozen=True)
class _Content:
    """Of a file or folder. A folder's record has no list of files: only DVC's cache has."""

    count: int
    size: int
    hashes: dict[PurePath, str] | None


class _Records:
    def __init__(self, repo: Repo, in_workspace: bool) -> None:
        self.repo, self.root, self.in_workspace = repo, PurePath(repo.root_dir), in_workspace
        self.found: dict[str, _Content] = {}
        cached = [out for out in repo.index.outs if out.use_cache]
        self.absent = {_path(out): out for out in cached if not out.exists}
        # A commit or a fresh clone lacks the files that nothing tracks, such as a corpus without `dvc add`.
        self.has_untracked = any(out.stage.cmd and out.exists for out in cached)

    def is_stale(self, stage: Stage) -> bool:
        if stage.cmd_changed or not all(out.hash_info for out in stage.outs):
            return True
        return any(map(self._differs, [*stage.deps, *(out for out in stage.outs if not out.use_cache)]))

    def _differs(self, item: Output) -> bool:
        if isinstance(item, ParamsDependency):
            return bool(item.status())
        if not item.hash_info:
            return True
        path = _path(item)
        if self.in_workspace and path.parent == self.root / STAMPS:
            return bool(item.hash_info.value != self._stamp_hash(path))
        if path in self.absent:
            return bool(item.hash_info != self.absent[path].hash_info)
        if around := self.absent.keys() & path.parents:
            return self._differs_within(item, self.absent[around.pop()])
        parts = [_recorded(out) for inner, out in self.absent.items() if inner.parts[: len(path.parts)] == path.parts]
        if item.exists:
            if item.fs_path not in self.found:
                self.found[item.fs_path] = self._measure(item)
            parts.append(self.found[item.fs_path])
        return _contradict(item, parts, may_be_incomplete=item.IS_DEPENDENCY and not self.has_untracked)

    def _differs_within(self, item: Output, folder: Output) -> bool:
        if (hashes := _recorded(folder).hashes) is not None:
            inside = {path: md5 for path, md5 in hashes.items() if path.is_relative_to(_path(item))}
            return bool(_hash(item, inside) != item.hash_info.value)
        read = {_path(dep): dep for dep in self.repo.index.deps if dep.hash_info}
        parts = [_recorded(dep) for path, dep in read.items() if _path(folder) in path.parents]
        return _contradict(folder, parts, may_be_incomplete=True)

    def _measure(self, item: Output) -> _Content:
        cache, ignore = self.repo.cache.local, self.repo.dvcignore
        _, meta, found = build(cache, item.fs_path, item.fs, "md5", ignore=ignore, dry_run=True)
        hashes = _hashes(item, found) if isinstance(found, Tree) else {_path(item): found.oid}
        return _Content(len(hashes), meta.size or 0, hashes)

    def _stamp_hash(self, path: PurePath) -> str:
        with chdir(self.root), TemporaryDirectory() as folder:
            write_json(file := Path(folder, path.name), stage_stamp(path.stem))
            return str(file_md5(str(file)))


def _contradict(whole: Output, parts: Sequence[_Content], may_be_incomplete: bool) -> bool:
    """By their hashes where all are known, and else by the number of files and of bytes."""
    recorded, count = _recorded(whole), sum(part.count for part in parts)
    if count < recorded.count and may_be_incomplete:
        return False
    if any(part.hashes is None for part in parts):
        return (count, sum(part.size for part in parts)) != (recorded.count, recorded.size)
    hashes = {path: md5 for part in parts for path, md5 in (part.hashes or {}).items()}
    return bool(_hash(whole, hashes) != whole.hash_info.value)


def _recorded(item: Output) -> _Content:
    if not item.is_dir_checksum:
        return _Content(1, item.meta.size or 0, {_path(item): item.hash_info.value})
    tree = item.get_obj() if item.use_cache else None
    return _Content(item.meta.nfiles or 0, item.meta.size or 0, None if tree is None else _hashes(item, tree))


def _hashes(folder: Output, tree: Tree) -> dict[PurePath, str]:
    return {_path(folder).joinpath(*key): hash_info.value for key, _, hash_info in tree}


def _hash(item: Output, hashes: dict[PurePath, str]) -> str | None:
    """What DVC would record for an item that held these files."""
    if not item.is_dir_checksum:
        return hashes.get(_path(item))
    tree = Tree.from_list([{"relpath": f.relative_to(_path(item)).as_posix(), "md5": h} for f, h in hashes.items()])
    tree.digest()
    return str(tree.oid)


def _path(item: Output) -> PurePath:
    return PurePath(item.fs_path)
