"""Plug-in systems as a user would write them, and a way to put them in a workspace."""

from contextlib import chdir, contextmanager
from pathlib import Path

from tests.tiny_project import ROOT, editing_params, run_stage

SOURCE = """
import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from cueword.systems.system import Response, Step, System


class Recite(System):
    def generate(self, request):
        return ["|".join([*context, post]) for context, post in zip(request.contexts, request.posts)]


class Commonest(System):
    @dataclass(frozen=True)
    class Settings:
        rank: int = 0
        password: str = "secret"

    @classmethod
    def prepare(cls, examples, folder, settings):
        counts = Counter(example.response for example in examples)
        (folder / "ranked.json").write_text(json.dumps([text for text, _ in counts.most_common()]))

    @cached_property
    def ranked(self):
        return json.loads((self.folder / "ranked.json").read_text())

    def generate(self, request):
        return [self.ranked[request.settings.rank] for _ in request.posts]


class Spell(System):
    @dataclass(frozen=True)
    class Settings:
        beam: int = 2

    def generate(self, request):
        for post in request.posts:
            letters = list(post[: request.settings.beam])
            steps = [Step(letter, letters[0], letter == letters[0]) for letter in letters]
            yield Response(post, "".join(letters), letters, letters[:1], -1.0, steps=steps)
"""


def add_system(name, source=SOURCE, stages=("bundle",), **entry):
    Path("plugins").mkdir(exist_ok=True)
    Path("plugins/mine.py").write_text(source, encoding="utf-8")
    with editing_params() as params:
        params["systems"][name] = entry
    for stage in stages:
        run_stage(Path(), f"stages.{stage} {name}")
    return Path("data/models", name).resolve()


@contextmanager
def using_cluster(folder, monkeypatch):
    """Gives this workspace a Dask worker that runs in another folder."""
    from distributed import LocalCluster

    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    with chdir(folder):
        cluster = LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster:
        with editing_params() as params:
            params["runtime"]["scheduler"] = cluster.scheduler_address
        yield
