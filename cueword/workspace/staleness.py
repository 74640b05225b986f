"""Whether a revision's reports are those of its parameters, inputs and code. Nothing is run or fetched.

`dvc status` cannot tell: it knows only the workspace, and takes data that is merely absent for changed.
"""

from collections.abc import Sequence
from contextlib import chdir, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from dvc.dependency.param import ParamsDependency, read_param_file
from dvc.output import Output
from dvc.repo import Repo
from dvc.repo.reproduce import get_active_graph, plan_repro
from dvc.stage import Stage
from dvc_data.hashfile.build import build
from dvc_data.hashfile.hash import file_md5
from dvc_data.hashfile.tree import Tree

from cueword.core.files import read_json, write_json
from cueword.core.settings import PARAMS, value_at
from cueword.core.stamps import stamp
from cueword.workspace.pin import PIN, installed_version, pinned_version
from cueword.workspace.stamps import STAMPS, recall_syntax, stage_stamp

_METRICS = "reports/metrics.json"
_GUARDS = ("stamps", "check_params")  # they read all of params.yaml, and put nothing into a result
_OWN_CODE = ("plugins", "stages")


def stale_stages(repo: Repo, commit: str | None) -> list[str]:
    """The stages that lead to the metrics and are out of date, first to last. None is the workspace.

    A stage is not named merely because one before it is.
    """
    recall_syntax(Path(repo.root_dir))
    with repo.switch(commit) if commit else nullcontext(), TemporaryDirectory() as scratch:
        records = _Records(repo, Path(scratch), in_workspace=not commit)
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
    def __init__(self, repo: Repo, scratch: Path, in_workspace: bool) -> None:
        self.repo, self.root, self.scratch, self.in_workspace = repo, PurePath(repo.root_dir), scratch, in_workspace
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
            return self._params_differ(item)
        if not item.hash_info:
            return True
        path = _path(item)
        if path.parent == self.root / STAMPS:
            if self.in_workspace:
                return bool(item.hash_info.value != self._stamp_hash(path))
            if self._own_code_differs(item):
                return True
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

    def _params_differ(self, item: ParamsDependency) -> bool:
        """`status` parses the file anew for each stage, so it is asked only where the values are not plainly equal."""
        if _path(item) == self.root / PARAMS and item.params:
            now = {key: value_at(self._params, key) for key in item.params}
            if now == item.hash_info.value:
                return False
        return bool(item.status())

    @cached_property
    def _params(self) -> object:
        return read_param_file(self.repo.fs, self.repo.fs.join(self.repo.root_dir, str(PARAMS)))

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
        with chdir(self.root):
            write_json(file := self.scratch / path.name, stage_stamp(path.stem))
        return str(file_md5(str(file)))

    def _own_code_differs(self, item: Output) -> bool:
        """A commit holds plug-ins and scripts, but no library. Only DVC's cache has their part of its stamps."""
        if not (file := Path(self.repo.cache.local.oid_to_path(item.hash_info.value))).is_file():
            return False
        own = {name: code for name, code in read_json(file).get("code", {}).items() if name.startswith(_OWN_CODE)}
        with chdir(self._committed_code):  # another version may derive stamps otherwise
            return pinned_version() == installed_version() and not own.items() <= stamp(*own)["code"].items()

    @cached_property
    def _committed_code(self) -> Path:
        fs, top = self.repo.fs, self.repo.root_dir
        code = [file for folder in _OWN_CODE for file in fs.find(fs.join(top, folder)) if file.endswith(".py")]
        for file in filter(fs.exists, [*code, fs.join(top, str(PARAMS)), fs.join(top, str(PIN))]):
            (copy := self.scratch / PurePath(file).relative_to(top)).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(fs.cat_file(file))
        return self.scratch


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
