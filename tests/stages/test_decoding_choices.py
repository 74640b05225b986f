from pathlib import Path

import pytest

import cueword
from cueword.core.files import read_json
from cueword.core.tables import read_table
from cueword.corpus.held_out import read_held_out
from cueword.evaluation.metrics.internals import Cost
from cueword.workspace.metrics import read_runs
from tests.tiny_project import editing_params, run_stage


def decoded():
    (path,) = Path("data/responses/cwdsv_base").glob("*.parquet")
    return read_table(path)["response"].to_pylist()


@pytest.mark.parametrize(
    "choices",
    [{"top_k": 9, "top_p": 0.9, "temperature": 2.0, "seed": 7}, {"distinct_openings": True, "min_length": 9}],
)
def test_choices_in_params_reach_the_pipelines_responses(project, choices):
    before, posts = decoded(), read_held_out(Path("data/pairs"), "test").posts
    choices = choices | {"banned_words": [before[0][0]]}
    expected = [each.response for each in cueword.load("data/models/cwdsv_base").respond(posts, **choices)]

    with editing_params() as params:
        params["systems"]["cwdsv_base"].update(choices)
    for stage in ("bundle cwdsv_base", "decode cwdsv_base"):
        run_stage(project, f"python -m stages.{stage}")
    assert decoded() == expected != before
    assert before[0][0] not in "".join(decoded())


def test_a_system_that_samples_is_run_once_and_still_has_a_cost(project):
    with editing_params() as params:
        params["systems"] = {"cwdsv_base": {"model": "cwdsv_base", "sampling": True, "beam": 2}}
        params["beams"] = [3, 4]
    for stage in ("bundle cwdsv_base", "decode cwdsv_base"):
        run_stage(project, f"python -m stages.{stage}")
    (run,) = (evaluation := read_runs()).outputs
    assert run.beam == "no_beam" and Cost.family()[0].told(evaluation, run) > 0
    assert read_json(Path("data/responses/cwdsv_base/measures.json"))["cost"][0]["flops"] > 0


def test_a_bundle_with_an_opening_discount_carries_what_it_needs(project):
    before, posts = decoded(), read_held_out(Path("data/pairs"), "test").posts
    with editing_params() as params:
        params["systems"]["cwdsv_base"]["opening_discount"] = 2
    for stage in ("bundle cwdsv_base", "decode cwdsv_base"):
        run_stage(project, f"python -m stages.{stage}")
    Path("data/ids/train.parquet").unlink()
    system = cueword.load("data/models/cwdsv_base")
    assert [each.response for each in system.respond(posts)] == decoded() != before
    assert [each.response for each in system.respond(posts, opening_discount=0)] == before
