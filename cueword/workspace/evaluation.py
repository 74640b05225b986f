"""Checks what params.yaml says of metrics. It is apart from their loader, so that the report is not in their stamp."""

from cueword.core.errors import CuewordError, suggestion
from cueword.core.registry import plugin_errors
from cueword.core.settings import load
from cueword.evaluation.gate import GateSettings
from cueword.report.settings import ReportSettings
from cueword.workspace.metrics import metrics_in_use


def check_metrics() -> None:
    metrics = metrics_in_use()
    ranking = {
        "gate.margins": load("gate", GateSettings).margins,
        "report.headline": load("report", ReportSettings).headline,
    }
    for where, names in ranking.items():
        for name in names:
            if name not in metrics:
                hint = "; its layer must be in bertscore.layers" if name.startswith("bertscore_l") else ""
                raise CuewordError(f"{where}: {name} is not among `metrics`{hint or suggestion(name, metrics)}")
            if not metrics[name].tested or metrics[name].better == "neither":
                lack = "better direction" if metrics[name].tested else "test of significance"
                raise CuewordError(f"{where}: {name} cannot rank systems, because it has no {lack}")
    with plugin_errors():
        for metric in metrics.values():
            metric.prepare()
