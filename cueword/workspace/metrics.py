"""The runs and the metrics that params.yaml names."""

from collections.abc import Iterable
from pathlib import Path

from cueword.core.files import read_json
from cueword.core.registry import plugin_errors
from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import load, read_params, validate
from cueword.core.tables import read_table, split_file
from cueword.corpus.given_posts import GivenPosts
from cueword.corpus.turns import read_column, read_pairs
from cueword.evaluation.loading import by_name
from cueword.evaluation.metric import Metric
from cueword.evaluation.ratings.imported import ImportedRating
from cueword.evaluation.ratings.matching import Matched, match_ratings, match_sheets
from cueword.evaluation.runs import Evaluation, read_evaluation
from cueword.evaluation.scores import ScoreStore
from cueword.workspace.lineup import read_lineup

SCORES = Path("data/scores")


def read_runs(all_seeds: bool = False) -> Evaluation:
    params, runtime = read_params(), load("runtime", RuntimeSettings)
    split = params["scored_split"]
    systems = [name for name, entry in read_lineup().systems.items() if entry.answers(split)]
    return read_evaluation(Path("data"), split, systems, params["beams"], runtime, all_seeds)


def open_store(evaluation: Evaluation, metrics: Iterable[Metric]) -> ScoreStore:
    """The controls draw on the corpus's own training responses, so they stay as they are while data/extra grows."""
    path = split_file(evaluation.data / "pairs", "train")
    return ScoreStore(SCORES, evaluation, metrics, read_column(path, "text").take(read_pairs(path, extra=False)[:, 1]))


def metrics_in_use() -> dict[str, Metric]:
    return by_name(validate(read_params().get("metrics"), list[str], "metrics"))


def read_rated(evaluation: Evaluation) -> Matched:
    """All that people have said of today's responses, on sheets and in imported tables."""
    rows = [ImportedRating(**row) for row in read_json(evaluation.data / "rated/imported.json")["rows"]]
    ids = {name: evaluation.test.ids[place] for name, place in GivenPosts.of_split(evaluation.test).places.items()}
    sheets = read_table(evaluation.data / "rated/ratings.parquet").to_pylist()
    return match_ratings(rows, evaluation, ids, match_sheets(sheets, evaluation))


def measure(names: list[str]) -> None:
    """It takes names and reads the rest itself, so that it can run in another process."""
    with plugin_errors():
        metrics = [metric for metric in metrics_in_use().values() if metric.name in names]
        store = open_store(read_runs(all_seeds=True), metrics)
        for metric in metrics:
            store.measure(metric)
