"""Score every run, test it against the baseline, and keep the per-post numbers that `cueword diff` needs."""

from pathlib import Path

from cueword.contracts.metrics import check_metrics, check_scores
from cueword.errors import plain_errors
from cueword.evaluation.held_out import read_held_out, runs_of
from cueword.evaluation.scores import estimators, to_text
from cueword.evaluation.scoring import Scorer, metric_values
from cueword.evaluation.signature import signature
from cueword.evaluation.significance import SignificanceSettings, significance
from cueword.files import publishing_folder, read_json, write_json, write_text
from cueword.ratings.scoring import rate
from cueword.ratings.settings import RatingSettings
from cueword.settings import load, read_params
from cueword.tables import read_table, split_file

VECTORS = Path("data/vectors/vectors.parquet")
VOCABULARY = Path("data/ids/vocabulary.parquet")


def main() -> None:
    settings, rating = load("significance", SignificanceSettings), load("ratings", RatingSettings)
    runs, split = runs_of(params := read_params()), params["scored_split"]
    held_out, words = (read_held_out(split_file(Path(folder), split)) for folder in ("data/pairs", "data/words"))
    responses = {run: held_out.read_responses(Path("data/responses"), run) for run in runs}
    measures = {run.system: read_json(Path(f"data/measures/{run.system}.json")) for run in runs}
    bert = read_json(Path("data/bertscore/model.json"))["bert"]

    beam = rating.rated_beam(params["beams"])
    said = {run.system: responses[run]["response"] for run in runs if run.beam == f"beam{beam}"}
    rated = rate(read_table(Path("data/rated/ratings.parquet")), held_out.posts, said, beam, rating)
    scorer = Scorer(held_out, words, Path("data/bertscore/scores.parquet"), VECTORS, VOCABULARY)
    tables = scorer.score(responses, measures, rated.counts)
    summary = check_scores(tables, len(held_out.ids))
    estimated = {run: estimators(table) for run, table in tables.items()}
    metrics = metric_values(estimated, measures, rated.agreement)
    tests = significance(estimated, len(held_out.ids), settings) | {"split": split, "ratings": rated.coverage}
    summary += check_metrics(metrics, tests)

    with publishing_folder(Path("reports/scores")) as folder:
        for run, table in tables.items():
            write_text(folder / f"{run}.tsv", to_text(table))
    write_json(Path("reports/signature.json"), signature(held_out, words, bert, VECTORS, VOCABULARY))
    write_json(Path("reports/significance.json"), tests)
    write_json(Path("reports/metrics.json"), metrics)
    write_json(Path("data/checks/metrics.json"), summary)


if __name__ == "__main__":
    with plain_errors():
        main()
