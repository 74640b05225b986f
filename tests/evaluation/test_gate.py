import pytest

from cueword.core.errors import CuewordError
from cueword.core.settings import validate
from cueword.evaluation.gate import GateSettings, check_gate_layers


@pytest.mark.parametrize(
    ("margins", "message"),
    [
        ({"blue": 0.1}, "margins.blue is not a metric; did you mean bleu"),
        ({"mean_length": 1}, "no better direction"),
        ({"flops": 1}, "no test of significance"),
        ({"bleu": -0.1}, "margins.bleu must be 0 or more"),
    ],
)
def test_a_gate_that_makes_no_sense_is_refused(margins, message):
    with pytest.raises(CuewordError, match=message):
        validate({"margins": margins}, GateSettings, "gate")


def test_a_gate_needs_its_layer_to_be_scored():
    check_gate_layers(GateSettings(), ["bertscore_l9"])
    with pytest.raises(CuewordError, match=r"gate\.margins\.bertscore_l9"):
        check_gate_layers(GateSettings(), ["bertscore_l12"])
