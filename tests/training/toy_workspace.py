"""A workspace that begins at ids, with the real stages from there to weights."""

import shutil
from pathlib import Path

from dvc.repo import Repo

from cueword.core.files import read_json, write_json
from cueword.core.settings import read_params
from cueword.workspace.init import init
from tests import toys
from tests.tiny_project import ROOT, editing_params, run_stage

SIZE = 40
PLUGIN = {"method": "plugins.weighted:Weighted", "backbone": "plugins.attention:Transformer", "end_weight": 2.0}


def make_workspace(root, models):
    """A system uses each model. Batches have an odd size, and the last has a single pair."""
    init(root)
    shutil.copytree(ROOT / "tests/models/plugins", root / "plugins", dirs_exist_ok=True)
    stages = read_params(root / "dvc.yaml")["stages"]
    write_json(root / "dvc.yaml", {"stages": {name: stages[name] for name in ("stamps", "labels", "train")}})
    posts = toys.texts(57, SIZE, 6)
    toys.write_ids(root / "data/ids", SIZE, posts, posts, posts[:20], [[post[::-1]] for post in posts])
    toys.write_embeddings(root / "data/embeddings")
    with editing_params(root) as params:
        params["runtime"] |= {"device": "cpu", "checkpoint_seconds": 0}
        params["network"] |= {"embedding": 8, "hidden": 8, "dropout": 0.0}
        params["training"] |= {"batch_size": 7, "max_epochs": 2, "learning_rate": 0.01}
        params["training"] |= {"optimiser": "adamw", "warmup": 0.0, "cooldown": 0.0}  # so that a run can be extended
        params["search"] |= {"beam": 3, "max_length": 8}
        params |= {"models": models, "systems": {name: {"model": name} for name in models}}
    return root


def record(stage):
    """Run a stage in this process, and have DVC take it as done."""
    run_stage(Path(), f"stages.{stage.replace('@', ' ')}")
    with Repo() as repo:
        repo.commit(stage, force=True)


def stale():
    record("stamps")
    with Repo() as repo:
        return repo.status().keys() - {"stamps"}


def losses(folder, loss="valid_loss"):
    return [each[loss] for each in read_json(Path(folder, "history.json"))[1:]]
