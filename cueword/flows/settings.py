"""The `flows` section. Run as a module, it prints one key's value for prefect.yaml."""

import re
import sys
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import available_timezones

from cronsim import CronSim, CronSimError
from cronsim.cronsim import Field

from cueword.core.errors import plain_errors
from cueword.core.limits import bounded
from cueword.core.settings import load


@dataclass(frozen=True)
class FlowSettings:
    jobs: int = bounded(1, ge=1)
    download_retries: int = bounded(3, ge=0, le=10)
    retry_seconds: float = bounded(30.0, ge=0)
    schedule: str = "0 3 * * *"
    timezone: str = "UTC"
    port: int = bounded(4200, ge=1, le=65535)
    source: str = bounded("HEAD", min_length=1)
    results_branch: str = "results"
    baseline: str = ""
    sweep_overrides: tuple[str, ...] = ("scored_split=valid",)  # so that nothing is tuned on the test posts
    seed_key: str = bounded("training.seeds", min_length=1)
    seeds: tuple[int, ...] = bounded((1, 2, 3), min_length=1)
    sweep_metrics: tuple[str, ...] = bounded(("appropriateness", "distinct_2"), min_length=1)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w-]*([./]\w[\w-]*)*", self.results_branch) or self.results_branch == "HEAD":
            raise ValueError(f"results_branch must be a branch name such as results, not {self.results_branch!r}")
        if self.results_branch == self.source:
            raise ValueError("results_branch must differ from source, since only refresh may write to it")
        if self.timezone not in available_timezones():
            raise ValueError(f"timezone must be a name such as Asia/Shanghai, not {self.timezone!r}")
        if self.schedule and (fault := _cron_fault(self.schedule)):
            raise ValueError(f"schedule must be cron's five fields, not {self.schedule!r}: {fault}")


def _cron_fault(schedule: str) -> str | None:
    """Prefect is too slow to import here, so this refuses the forms that it reads otherwise than cron does."""
    if len(fields := schedule.upper().split()) != 5:
        return "they are the minute, the hour, the day, the month and the weekday"
    try:
        CronSim(schedule, datetime.now())
    except CronSimError as error:
        return str(error)
    for number, field in enumerate(fields, 1):
        for item in field.split(","):
            if item[0] != "*" and set(item) & set("-/") and len(Field(number).parse(item)) == 1:
                return f"{item} is a range of one value, so write that value"
    day, weekday = fields[2], fields[4]
    if "W" in day or "L" in weekday or ("#" in weekday and "," in weekday):
        return "Prefect takes no W in the day, no L in the weekday, and no # in a list"
    if "*" not in (day, weekday) and set(day + weekday) & set("*#"):
        return "with a step or a #, give either the day or the weekday, and leave the other *"
    return None


if __name__ == "__main__":
    with plain_errors():
        print(getattr(load("flows", FlowSettings), sys.argv[1]))
