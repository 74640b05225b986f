from pathlib import Path

import pytest

from cueword.core.errors import CuewordError
from cueword.core.settings import validate
from cueword.flows.settings import FlowSettings
from cueword.workspace.params import check_params


@pytest.mark.parametrize(
    "values",
    [
        {"jobs": 0},
        {"port": 70000},
        {"schedule": "every night"},
        {"schedule": "0 25 * * *"},
        {"timezone": "Asia/Atlantis"},
        {"results_branch": "my results"},
        {"results_branch": "main", "source": "main"},
        {"seeds": []},
        {"sweep_metrics": ["blue"]},
    ],
)
def test_a_bad_value_is_refused_by_its_key(values):
    with pytest.raises(CuewordError, match=rf"^flows(\.|: ){next(iter(values))}"):
        validate(values, FlowSettings, "flows")


def test_check_params_refuses_a_misspelt_key(tmp_path, monkeypatch, pytestconfig):
    params = (pytestconfig.rootpath / "params.yaml").read_text(encoding="utf-8")
    (tmp_path / "params.yaml").write_text(params.replace("  schedule:", "  shedule:"), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CuewordError, match=r"flows\.shedule: unknown key; did you mean schedule"):
        check_params(Path("data"))
