"""What params.yaml says of metrics."""

from cueword.core.errors import CuewordError
from cueword.core.settings import load
from cueword.evaluation.bert_model import BertSettings, locate_bert
from cueword.evaluation.gate import GateSettings, check_gate_layers
from cueword.report.settings import ReportSettings


def check_metrics() -> None:
    bert = load("bertscore", BertSettings)
    check_gate_layers(load("gate", GateSettings), bert.metrics)
    for name in load("report", ReportSettings).headline:
        if name.startswith("bertscore_") and name not in bert.metrics:
            raise CuewordError(f"report.headline: the layer of {name} is not in bertscore.layers")
    locate_bert(bert)
