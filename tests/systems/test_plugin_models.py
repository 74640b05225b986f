"""A plug-in method on a plug-in backbone, from training to every way of responding."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from typer.testing import CliRunner

import cueword
from cueword.cli.main import app
from cueword.core.errors import CuewordError
from cueword.core.tables import read_table
from cueword.corpus.held_out import read_held_out
from tests.systems.plugins import add_system, using_cluster
from tests.tiny_project import editing_params, environment, run_stage

# Each leaves a mark that no built-in would: the method favours one token, and the backbone has one more weight.
METHOD = """
import torch

from cueword.models.methods.s2sa import S2SA


class Fond(S2SA):
    def step(self, state, stage, latest):
        state, distribution = super().step(state, stage, latest)
        return state, distribution.tilted(100.0 * (torch.arange(self.size) == self.size - 1))
"""
BACKBONE = """
import torch

from cueword.models.backbones.recurrent import Recurrent


class Scaled(Recurrent):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.scale = torch.nn.Parameter(torch.ones(()))

    def encode(self, posts):
        encoded = super().encode(posts)
        return encoded._replace(states=encoded.states * self.scale)
"""


def test_it_responds_on_workers_in_python_and_through_each_command(project, tmp_path, monkeypatch):
    Path("plugins").mkdir()
    Path("plugins/backbone.py").write_text(BACKBONE, encoding="utf-8")
    with editing_params() as params:
        params["models"] = {"fond": {"method": "plugins.mine:Fond", "backbone": "plugins.backbone:Scaled"}}
        params["systems"] = {}
    add_system("fond", METHOD, (), model="fond")
    for stage in ("labels", "train fond", "bundle fond"):
        run_stage(project, f"stages.{stage}")
    with using_cluster(tmp_path, monkeypatch):
        run_stage(project, "stages.decode fond")
    posts = read_held_out(Path("data/pairs"), "test").posts
    decoded = read_table(Path("data/responses/fond/beam3.parquet"))["response"].to_pylist()

    folder, plugins = shutil.move("data/models/fond", tmp_path), project / "plugins"
    monkeypatch.chdir(tmp_path)
    system = cueword.load(folder, plugins=plugins)
    assert [*map(str, system.respond(posts))] == decoded
    assert all(system.vocabulary.texts[-1] in response for response in decoded)

    arguments = [str(folder), "--plugins", str(plugins)]
    for command in ("generate", "chat"):
        assert decoded[0] in CliRunner().invoke(app, [command, *arguments], input=posts[0]).stdout
    serve = [sys.executable, "-c", "from cueword.cli.main import main; main()", "serve", *arguments, "--port", "0"]
    with subprocess.Popen(serve, env=environment(), stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline())[0]
            answers = httpx.post(f"{url}/respond", json={"posts": posts}, timeout=60, trust_env=False).json()
        finally:
            server.terminate()
    assert [each["response"] for each in answers["responses"]["fond"]] == decoded

    with pytest.raises(CuewordError, match=r"needs the plug-in backbone plugins\.backbone:Scaled"):
        cueword.load(folder)
    (plugins / "mine.py").unlink()
    with pytest.raises(CuewordError, match=r"needs the plug-in method plugins\.mine:Fond"):
        cueword.load(folder, plugins=plugins)
