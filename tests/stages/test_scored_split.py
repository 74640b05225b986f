from pathlib import Path

from cueword.core.files import read_json
from cueword.corpus.held_out import read_held_out
from tests.tiny_project import editing_params, run_stage


def test_the_validation_posts_are_scored_without_reading_the_test_posts(project, finished_project):
    with editing_params() as params:
        params |= {"scored_split": "valid", "systems": {"cwdsv_base": params["systems"]["cwdsv_base"]}}
    for path in list(Path("data").rglob("test.parquet")):
        path.unlink()
    for stage in ("decode cwdsv_base", "metrics", "report"):
        run_stage(project, f"python -m stages.{stage}")

    page = Path("reports/index.html").read_text(encoding="utf-8")
    assert read_held_out(Path("data/pairs"), "valid").posts[0] in page
    assert "8 validation posts" in page and "test posts" not in page
    signatures = (read_json(root / "reports/signature.json") for root in (project, finished_project))
    assert len({signature["test_set"] for signature in signatures}) == 2
