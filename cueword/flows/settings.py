"""The `flows` section. The flows import nothing from cueword, so they run this module, which prints it as JSON."""

import json
import re
import sys
from dataclasses import asdict, dataclass
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from cueword.core.errors import plain_errors, suggestion
from cueword.core.limits import bounded
from cueword.core.settings import load
from cueword.evaluation.catalogue import METRICS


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
    seed_key: str = bounded("training.seed", min_length=1)
    seeds: tuple[int, ...] = bounded((1, 2, 3), min_length=1)
    sweep_metrics: tuple[str, ...] = bounded(("bertscore_l9", "distinct_2"), min_length=1)

    def __post_init__(self) -> None:
        self._check_schedule()
        if not re.fullmatch(r"\w[\w-]*([./]\w[\w-]*)*", self.results_branch) or self.results_branch == "HEAD":
            raise ValueError(f"results_branch must be a branch name such as results, not {self.results_branch!r}")
        if self.results_branch == self.source:
            raise ValueError("results_branch must differ from source, since only refresh may write to it")
        for name in self.sweep_metrics:
            if name not in METRICS:
                raise ValueError(f"sweep_metrics has {name}, which is not a metric{suggestion(name, METRICS)}")

    def _check_schedule(self) -> None:
        try:
            zone = ZoneInfo(self.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"timezone must be a name such as Asia/Shanghai, not {self.timezone!r}") from None
        try:
            if self.schedule:
                CronSim(self.schedule, datetime.now(zone))
        except CronSimError as error:
            raise ValueError(f"schedule must be cron's five fields, not {self.schedule!r}: {error}") from None


if __name__ == "__main__":
    with plain_errors():
        values = asdict(load("flows", FlowSettings))
        print(values[sys.argv[1]] if sys.argv[1:] else json.dumps(values))  # prefect.yaml asks for one key at a time
