"""Score every run, test it against the baseline, and keep the per-post numbers that `cueword diff` needs."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from cueword.core.files import publishing_folder, write_json, write_text
from cueword.core.processes import while_importing
from cueword.core.settings import load
from cueword.evaluation.metric import HUMAN
from cueword.evaluation.plugins import plugin_errors
from cueword.evaluation.ratings.coverage import rate
from cueword.evaluation.reports import describe, signature_file
from cueword.evaluation.scores import ScoreStore, rounded, to_text
from cueword.evaluation.significance import SignificanceSettings, significance
from cueword.workspace.metrics import SCORES, measure, metrics_in_use, read_runs
from cueword.workspace.stage import stage


@plugin_errors()
def main() -> None:
    settings, metrics, evaluation = load("significance", SignificanceSettings), metrics_in_use(), read_runs()
    described = {name: describe(metric, evaluation) for name, metric in metrics.items()}
    store = ScoreStore(SCORES, evaluation, metrics.values())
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
    else:
        measure_the_rest()
    store.tidy()
    from cueword.contracts.metrics import check_metrics, check_scores

    measured = {name: found for name, metric in metrics.items() if (found := store.read(metric))}
    tables, estimators, values = {}, {}, dict[str, Any]()
    for run in evaluation.outputs:
        own = {name: by_run[run] for name, by_run in measured.items() if run in by_run}
        tables[run] = store.table(run, (found for name, found in own.items() if metrics[name].tested))
        estimators[run] = {name: metrics[name].estimator(tables[run]) for name in own if metrics[name].tested}
        own |= {name: estimator.value for name, estimator in estimators[run].items()}
        values.setdefault(run.system, {})[run.beam] = {name: rounded(value) for name, value in own.items()}
    posts = len(evaluation.test.ids)
    summary = check_scores(tables, posts)
    coverage = evaluation.once(rate).coverage if any(metric.group == HUMAN for metric in metrics.values()) else None
    tests = significance(estimators, described, posts, settings) | {"split": evaluation.split, "ratings": coverage}
    summary += check_metrics(values, tests, {name: metric.bounds for name, metric in metrics.items()})

    with publishing_folder(Path("reports/scores")) as folder:
        for run, table in tables.items():
            write_text(folder / f"{run}.tsv", to_text(table))
    write_json(Path("reports/signature.json"), signature_file(described))
    write_json(Path("reports/significance.json"), tests)
    write_json(Path("reports/metrics.json"), values)
    write_json(Path("data/checks/metrics.json"), summary)


if __name__ == "__main__":
    with stage():
        main()
