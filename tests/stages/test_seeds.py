"""Seeds through the real stages, from training to the report and `cueword diff`."""

import shutil
from pathlib import Path
from statistics import fmean

import numpy as np
import pyarrow as pa
import pytest
from dvc.repo import Repo

from cueword.core.files import checksums, read_json
from cueword.core.tables import read_table, write_table
from cueword.systems.bundle import open_bundle
from cueword.workspace.diff import diff
from tests.flows.toy import commit, git
from tests.tiny_project import editing_params, run_stage

MODELS = ("s2sa", "s2sa_reverse")
SYSTEMS = {
    "s2sa": {"model": "s2sa"},
    "s2sa_mmi": {"model": "s2sa", "reranker": "s2sa_reverse"},
    "apart": {"model": "other"},
}


def build(train=True, **sections):
    with editing_params() as params:
        for section, keys in sections.items():
            params[section] |= keys
    steps = [f"train {model}" for model in (*MODELS, "other") if train]
    for step in [*steps, *(f"{stage} {system}" for stage in ("bundle", "decode") for system in SYSTEMS), "metrics"]:
        run_stage(Path(), f"stages.{step}")
    return read_json(Path("reports/signature.json"))["origins"], read_json(Path("reports/significance.json"))


@pytest.fixture
def small(project):
    with editing_params() as params:
        params["models"] = {name: params["models"][name] for name in MODELS}
        params["models"]["other"] = {"method": "s2sa", "hidden": 8}
        params |= {"systems": SYSTEMS, "metrics": ["distinct_2", "perplexity"]}
        params["significance"]["baseline"] = "s2sa"
        params["report"] = {"headline": ["perplexity"], "min_posts": 1}
    run_stage(Path(), "stages.labels")
    git(project, "init")
    Repo.init().close()
    Path(".gitignore").write_text("/data/\n")
    return project


def perplexity(tests, system):
    return tests["scores"][system]["beam3"]["perplexity"]


def test_each_seed_is_bundled_decoded_and_scored(small):
    one, tests = build()
    assert perplexity(tests, "apart")["doubt"] == "one seed"
    assert "doubt" not in tests["scores"]["s2sa_mmi"]["beam3"]["distinct_2"]
    first, bundle = perplexity(tests, "s2sa")["value"], open_bundle(Path("data/models/s2sa_mmi")).identity
    commit(small)

    two, tests = build(training={"seeds": [1, 7]})
    assert tests["seeds"] == dict.fromkeys(SYSTEMS, 2) and "doubt" not in perplexity(tests, "apart")
    assert {system: seeds[:1] for system, seeds in two.items()} == one
    by_seed = perplexity(tests, "s2sa")["by_seed"]
    assert by_seed["1"] == first != by_seed["7"]
    mean = read_json(Path("reports/metrics.json"))["s2sa"]["beam3"]["perplexity"]
    assert mean == pytest.approx(fmean(by_seed.values()), rel=1e-5)
    assert open_bundle(Path("data/models/s2sa_mmi")).identity == bundle
    later = open_bundle(Path("data/models/s2sa_mmi/seeds/7")).folder
    assert checksums(later / "reverse") == checksums(Path("data/weights/s2sa_reverse/seeds/7"))
    run_stage(Path(), "stages.report")
    assert {change["verdict"] for change in diff("HEAD", "workspace", 0)["metrics"]} == {"unchanged"}

    build(training={"seeds": [7]})
    changes = [change for change in diff("HEAD", "workspace", 0)["metrics"] if change["delta"]]
    assert changes and {(each["verdict"], each["doubt"]) for each in changes} == {("not established", "same setting")}


def test_weights_keep_their_name_through_last_digits_and_searches_but_not_through_another_training(small):
    before, _ = build()
    table = read_table(file := Path("data/embeddings/embeddings.parquet"))
    nudged = pa.array((np.array(table["vector"].to_pylist()) * 1.000001).tolist(), table["vector"].type)
    write_table(file, table.drop_columns("vector").append_column("vector", nudged))
    weights = shutil.copy("data/weights/s2sa/weights.safetensors", "old.safetensors")
    assert build()[0] == before
    assert Path(weights).read_bytes() != Path("data/weights/s2sa/weights.safetensors").read_bytes()

    [old], [new] = before["s2sa"], build(train=False, search={"min_length": 3})[0]["s2sa"]
    assert old["weights"] == new["weights"] and old["search"] != new["search"]
    after, _ = build(models={"other": {"method": "s2sa", "hidden": 12}})
    assert after["s2sa"] == [new] and after["apart"][0]["weights"] != before["apart"][0]["weights"]
