"""Score every run, test it against the baseline, and keep the per-post numbers that `cueword diff` needs."""

from functools import partial
from importlib import import_module
from pathlib import Path

import pyarrow as pa

from cueword.core.errors import note
from cueword.core.files import publishing, publishing_folder, write_json, write_text
from cueword.core.processes import while_importing
from cueword.core.registry import plugin_errors
from cueword.core.settings import load
from cueword.core.tables import write_table
from cueword.evaluation.outcome import evaluate, response_scores
from cueword.evaluation.ratings.agreement import agreement
from cueword.evaluation.ratings.faults import describe
from cueword.evaluation.reports import signature_file
from cueword.evaluation.scores import to_text
from cueword.evaluation.significance import SignificanceSettings
from cueword.workspace.metrics import measure, metrics_in_use, open_store, read_rated, read_runs
from cueword.workspace.stage import stage


@plugin_errors()
def main() -> None:
    settings, metrics = load("significance", SignificanceSettings), metrics_in_use()
    evaluation = read_runs(all_seeds=True)
    store = open_store(evaluation, metrics.values())
    missing = [name for name, metric in metrics.items() if not store.has(metric)]
    print(f"Measuring {', '.join(missing) or 'nothing'}")
    if kept := [name for name in metrics if name not in missing]:
        print(f"Reusing {', '.join(kept)}, whose code and inputs are unchanged")

    def measure_the_rest() -> None:
        for name in (name for name in missing if not metrics[name].slow):
            store.measure(metrics[name])
        import_module("statsmodels.stats.multitest")  # while the slow metrics are still at work

    if slow := [name for name in missing if metrics[name].slow]:
        while_importing("cueword.contracts.metrics", partial(measure, slow), measure_the_rest)
    outcome = evaluate(evaluation, metrics, store, settings)
    agreed = agreement(read_rated(evaluation), metrics, store, settings)
    store.tidy()
    from cueword.contracts.metrics import check_metrics, check_scores

    summary = check_scores(outcome.tables, len(evaluation.test.ids), outcome.controls)
    summary += check_metrics(outcome.values, outcome.tests, {name: metric.bounds for name, metric in metrics.items()})

    with publishing_folder(Path("reports/scores")) as folder:
        for run, table in outcome.tables.items():
            write_text(folder / f"{run}.tsv", to_text(table))
    with publishing(Path("data/response_scores.parquet")) as draft:
        write_table(draft, pa.Table.from_pandas(response_scores(store, metrics)).replace_schema_metadata())
    write_json(Path("reports/signature.json"), signature_file(outcome.described, outcome.controls, outcome.origins))
    write_json(Path("reports/significance.json"), outcome.tests)
    write_json(Path("reports/metrics.json"), outcome.values)
    write_json(Path("reports/agreement.json"), agreed)
    write_json(Path("data/checks/metrics.json"), summary)
    for fault in agreed["unmatched"]:
        note(describe(fault))


if __name__ == "__main__":
    with stage():
        main()
