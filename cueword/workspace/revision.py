"""One side of `cueword diff`: the workspace, a commit or a DVC experiment. Nothing is checked out or fetched."""

import json
import shutil
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dvc.repo import Repo
from dvc.scm import RevError, resolve_rev
from pandas import DataFrame
from ruamel.yaml import YAML, YAMLError

from cueword.core.errors import CuewordError
from cueword.core.tables import read_table, split_file
from cueword.corpus.held_out import HeldOut, read_held_out
from cueword.evaluation.comparison import Snapshot
from cueword.evaluation.origins import Origin
from cueword.evaluation.reports import read_descriptions, read_origins, read_scores
from cueword.evaluation.runs import Run
from cueword.workspace.recorded import recorded_file, recorded_files
from cueword.workspace.staleness import stale_stages

WORKSPACE = "workspace"


class Revision:
    def __init__(self, repo: Repo, name: str) -> None:
        self.repo, self.name, self.root = repo, name, Path(repo.root_dir)
        try:
            self.commit: str | None = None if name == WORKSPACE else resolve_rev(repo.scm, name)
        except RevError as error:
            raise CuewordError(f"{error}: give a commit, branch, tag, experiment name or `{WORKSPACE}`") from None

    @cached_property
    def snapshot(self) -> Snapshot:
        signature = self._parse("reports/signature.json", json.loads)
        source, controls = f"reports/signature.json of {self.name}", self.controls
        described = read_descriptions(signature, source)
        systems = self._parse("reports/metrics.json", json.loads)
        parse = partial(read_scores, version=signature["format_version"])
        metrics, scores = {}, dict[Run, dict[Origin, DataFrame]]()
        for system in (system for system in systems if system not in controls):
            for beam, values in systems[system].items():
                run = Run(system, beam)
                metrics[run], scores[run] = values, {}
                for origin in read_origins(signature, system, source):
                    file = run._replace(seed=origin.seed) if scores[run] else run
                    scores[run][origin] = self._parse(f"reports/scores/{file}.tsv", parse)
        params, stale = self._parse("params.yaml", _yaml), stale_stages(self.repo, self.commit)
        return Snapshot(self.name, self.commit, params, described, metrics, scores, stale)

    @property
    def controls(self) -> list[str]:
        """The names in metrics.json that are no systems."""
        path = "reports/signature.json"
        return list(self._parse(path, json.loads).get("controls", [])) if self._read(path) else []

    def test_set(self) -> HeldOut | None:
        split = self.snapshot.params.get("scored_split", "test")
        if not (path := self._data(f"data/pairs/{split}.parquet")):
            return None
        with TemporaryDirectory() as folder:  # the cache names a file by its hash
            shutil.copyfile(path, split_file(Path(folder), split))
            return read_held_out(Path(folder), split)

    def responses(self, run: Run) -> list[str]:
        names = (f"{run.system}/{run.beam}", str(run))  # the second is where 0.1 put them
        path = next(filter(None, (self._data(f"data/responses/{name}.parquet") for name in names)), None)
        return read_table(path, ["response"])["response"].to_pylist() if path else []

    def _data(self, path: str) -> Path | None:
        """Where this machine has the revision's copy of a file that DVC caches, if it has one."""
        if self.commit is None:
            return self.root / path if (self.root / path).is_file() else None
        folder, _, name = path.rpartition("/")
        return recorded_files(self.repo, self._lock, folder).get(name) or recorded_file(self.repo, self._lock, path)

    @cached_property
    def _lock(self) -> dict[str, Any]:
        return dict(self._parse("dvc.lock", _yaml)) if self._read("dvc.lock") else {}

    def _read(self, path: str) -> bytes | None:
        try:
            if self.commit is None:
                return (self.root / path).read_bytes()
            inside = (self.root / path).relative_to(self.repo.scm.root_dir)  # the project may be a subfolder
            return bytes(self.repo.scm.get_fs(self.commit).cat_file(inside.as_posix()))
        except FileNotFoundError:
            return None

    def _parse(self, path: str, parse: Callable[[str], Any]) -> Any:
        if (content := self._read(path)) is None:
            remedy = "run `dvc repro` first" if self.commit is None else "choose a commit that has all of reports/"
            raise CuewordError(f"{self.name} has no {path}: {remedy}")
        try:
            return parse(content.decode("utf-8"))
        except (ValueError, KeyError, YAMLError) as error:
            raise CuewordError(f"{path} of {self.name} is damaged: {error}") from None


def _yaml(text: str) -> Any:
    return YAML(typ="safe", pure=True).load(text) or {}
