"""Score every run, test it against the baseline, and keep the per-post numbers that `cueword diff` needs."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from cueword.contracts.bertscore import check_bertscore, schema
from cueword.contracts.metrics import check_metrics, check_scores
from cueword.core.files import publishing_folder, read_json, write_json, write_text
from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import load, read_params
from cueword.core.tables import read_table, write_table
from cueword.core.workers import executor
from cueword.corpus.held_out import read_held_out
from cueword.evaluation.bert_model import BertSettings, bert_identity, locate_bert
from cueword.evaluation.ratings.scoring import rate
from cueword.evaluation.ratings.settings import RatingSettings
from cueword.evaluation.runs import read_responses, runs_of
from cueword.evaluation.scores import estimators, to_text
from cueword.evaluation.scoring import Scorer, metric_values
from cueword.evaluation.signature import signature
from cueword.evaluation.significance import SignificanceSettings, significance
from cueword.workspace.stage import stage

VECTORS = Path("data/vectors/vectors.parquet")
VOCABULARY = Path("data/ids/vocabulary.parquet")


def score_with_bert() -> None:
    from cueword.core.devices import choose_device
    from cueword.evaluation.bertscore import BertSource, bert_scores

    settings, runtime = load("bertscore", BertSettings), load("runtime", RuntimeSettings)
    runs = runs_of(params := read_params())
    held_out = read_held_out(Path("data/pairs"), params["scored_split"])
    responses = [read_responses(held_out, Path("data/responses"), run)["response"] for run in runs]

    model = locate_bert(settings)
    bert = BertSource(model.absolute(), bert_identity(settings, model), settings.layers, runtime.device)
    with executor(runtime, on_gpu=choose_device(runtime.device).type == "cuda") as execute:
        by_run = bert_scores(bert, responses, held_out.references, execute)
    scores = pd.concat(
        pd.DataFrame(by_post, columns=settings.metrics).assign(run=str(run), post_id=held_out.ids)
        for run, by_post in zip(runs, by_run, strict=True)
    )

    check_bertscore(scores, settings.metrics, len(runs), held_out.ids)
    with publishing_folder(Path("data/scores")) as folder:
        table = pa.Table.from_pandas(scores, schema(settings.metrics), preserve_index=False)
        write_table(folder / "scores.parquet", table.replace_schema_metadata())
        write_json(folder / "model.json", {"format_version": 1, "bert": bert.identity})


def main() -> None:
    score_with_bert()
    settings, rating = load("significance", SignificanceSettings), load("ratings", RatingSettings)
    runs, split = runs_of(params := read_params()), params["scored_split"]
    held_out, words = (read_held_out(Path(folder), split) for folder in ("data/pairs", "data/words"))
    responses = {run: read_responses(held_out, Path("data/responses"), run) for run in runs}
    measures = {run.system: read_json(Path(f"data/responses/{run.system}/measures.json")) for run in runs}
    bert = read_json(Path("data/scores/model.json"))["bert"]

    beam = rating.rated_beam(params["beams"])
    said = {run.system: responses[run]["response"] for run in runs if run.beam == f"beam{beam}"}
    rated = rate(read_table(Path("data/rated/ratings.parquet")), held_out.posts, said, beam, rating)
    scorer = Scorer(held_out, words, Path("data/scores/scores.parquet"), VECTORS, VOCABULARY)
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
    with stage():
        main()
