"""Where work runs. No stage's result is tied to these settings, so changing them reruns nothing."""

import os
from dataclasses import dataclass
from typing import Literal

from cueword.core.limits import bounded


@dataclass(frozen=True)
class RuntimeSettings:
    device: Literal["auto", "cpu", "cuda"] = "auto"
    workers: int = bounded(0, ge=0)
    scheduler: str = ""
    training_processes: int = bounded(1, ge=1)
    checkpoint_seconds: float = bounded(120.0, ge=0)

    @property
    def processes(self) -> int:
        from loky import cpu_count  # it knows a container's limit

        share = int(os.environ.get("CUEWORD_WORKERS", 0))  # a flow sets it for stages that run side by side
        return self.workers or min(share or cpu_count(), 8)  # a pkuseg worker takes 0.8 GB
