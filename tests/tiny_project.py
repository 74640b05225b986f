"""A project small enough to run whole in a test, and ways to run its stages and commands."""

import os
import random
import subprocess
import sys
from contextlib import chdir, contextmanager
from importlib import import_module
from pathlib import Path

import networkx
from dvc.repo import Repo

from cueword.core.files import write_json
from cueword.core.settings import read_params
from cueword.workspace.init import init
from tests.evaluation.synthetic import write_tiny_bert

ROOT = Path(__file__).parents[1]
PLACES, THINGS = "山海河湖林城村岛", "茶酒饭面鱼肉菜果花书"
PLANTED = "诗写里箱冰在驼骆的色紫"[::-1]  # reversed, since every project has this file in git


def corpus_text():
    """80 posts with two responses each. Every post is also answered with PLANTED, which thus reaches all splits."""
    shuffler = random.Random(0)
    rows = []
    for place in PLACES:
        for thing in THINGS:
            post = f"我在{place}买{thing}"
            replies = [f"{place}的{thing}很好！", f"你也要{thing}吗？", f"我们去{place}吧", f"{thing} is ok"]
            rows += [(post, reply) for reply in (*shuffler.sample(replies, 2), PLANTED)]
    return "".join(f"{post}\t{response}\n" for post, response in rows)


@contextmanager
def editing_params(root=Path()):
    params = read_params(root / "params.yaml")
    yield params
    write_json(root / "params.yaml", params)  # JSON is YAML


def shrink(root):
    """Set what a test relies on, since the params.yaml of this checkout may be its user's own."""
    bert = write_tiny_bert(root.parent / "bert", corpus_text().replace("\t", "").replace("\n", ""))
    with editing_params(root) as params:
        params |= {
            "runtime": {"device": "cpu", "workers": 1},
            "corpus": {"files": ["pairs.tsv"]},
            "clean": {"links": True},
            "filter": {"max_per_response": 0},
            "split": {"test_posts": 8, "valid_posts": 8},
            "segment": {"method": "characters"},
            "bpe": {"merges": 1, "min_count": 1},
            "function_words": {"min_count": 11},
            "vectors": {"width": 8, "epochs": 1, "min_count": 1},
            "network": {"embedding": 16, "hidden": 16},
            "training": {"batch_size": 32, "learning_rate": 0.03, "max_epochs": 2},
            "models": {
                "s2sa": {"method": "s2sa"},
                "s2sa_reverse": {"method": "s2sa", "reverse": True},
                "s2sa_pmi": {"method": "s2sa_pmi"},
                "cwdsv_base": {"method": "cwdsv"},
                "cwdsv_enhanced": {"method": "cwdsv", "decoder_layers": 3, "cell": "gru"},
                "dvs2s": {"method": "dvs2s", "init_from": "s2sa", "content_words": 10, "predictor_epochs": 1},
            },
            "search": {"beam": 3, "max_length": 14},
            "scored_split": "test",
            "beams": [3],
            "cost": {"beams": [], "posts": 1},
            "appropriateness": {"model": str(bert), "sentence_model": "none", "pairs": 40},
            "bertscore": {"model": str(bert), "layers": [2]},
            "significance": {"baseline": "cwdsv_base", "resamples": 1000},
            "gate": {"margins": {"appropriateness": 0.03, "distinct_2": 0.02}},
            "report": {"headline": ["appropriateness", "bertscore_l2", "distinct_2"], "examples": 4},
        }
        params["flows"]["sweep_metrics"] = ["appropriateness", "distinct_2"]
        params["systems"] = {name: {"model": name} for name in params["models"]}
        params["systems"]["s2sa_mmi"] = {"model": "s2sa", "reranker": params["systems"].pop("s2sa_reverse")["model"]}


def make_project(root):
    init(root)
    shrink(root)
    (root / "data/raw/pairs.tsv").write_text(corpus_text(), encoding="utf-8")
    return root


def stages_in_order(root):
    with Repo(str(root)) as repo:
        return [stage for stage in networkx.dfs_postorder_nodes(repo.index.graph) if stage.cmd]


def run_stage(root, command):
    """What `python -m stages.NAME ARGUMENTS` does, without seconds of imports."""
    command = command if isinstance(command, str) else command[-1]
    module, *arguments = command.removeprefix("python -m ").split()
    with chdir(root):
        import_module(module).main(*(int(each) if each.isdecimal() else each for each in arguments))


def environment(**variables):
    """For a process that finds this interpreter first, as under `make`."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return os.environ | {"PATH": path, "OMP_NUM_THREADS": "1", "PYTHONPATH": str(ROOT)} | variables


def run(*command, cwd=None, check=True, **variables):
    done = subprocess.run(command, cwd=cwd, env=environment(**variables), capture_output=True, encoding="utf-8")
    assert not (check and done.returncode), done.stdout + done.stderr
    return done
