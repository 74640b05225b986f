from datetime import datetime
from itertools import islice, product
from pathlib import Path

import pytest
from cronsim import CronSim
from prefect._vendor.croniter import croniter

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
        {"schedule": "0 0 3 * * *"},
        {"schedule": "0 3-3 * * *"},
    ],
)
def test_a_bad_value_is_refused_by_its_key(values):
    with pytest.raises(CuewordError, match=rf"^flows(\.|: ){next(iter(values))}"):
        validate(values, FlowSettings, "flows")


def test_prefect_reads_every_schedule_that_passes_as_cron_does():
    times = ["0 3", "*/20 *", "5/15 9-17", "59/15 *", "0 23/2", "5-5/2 1,13", "0 0 3"]
    days = ["*", "1", "*/2", "1-31", "L", "LW", "1,L", "5/10", "31/2"]
    weekdays = ["*", "1", "*/2", "0-6", "5L", "5#3", "7", "6-7", "mon-fri", "2/2", "6/2", "1-1", "1,5#2"]
    schedules = [f"0 3 {day} * {weekday}" for day, weekday in product(days, weekdays)]
    schedules += [f"{time} * {month} *" for time, month in product(times, ["*", "jan-mar/2", "12/2"])]
    passed, start = [], datetime(2025, 1, 1, 0, 0, 30)
    for schedule in schedules:
        try:
            passed.append(FlowSettings(schedule=schedule).schedule)
        except ValueError:
            continue
        prefects = croniter(schedule, start)
        assert [prefects.get_next(datetime) for _ in range(40)] == list(islice(CronSim(schedule, start), 40)), schedule
    assert {"0 3 * * mon-fri", "0 3 L * *", "0 3 * * 5#3", "0 3 1 * 1", "5/15 9-17 * * *"} <= set(passed)


def test_check_params_refuses_a_misspelt_key(tmp_path, monkeypatch, pytestconfig):
    params = (pytestconfig.rootpath / "params.yaml").read_text(encoding="utf-8")
    (tmp_path / "params.yaml").write_text(params.replace("  schedule:", "  shedule:"), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CuewordError, match=r"flows\.shedule: unknown key; did you mean schedule"):
        check_params(Path("data"))
