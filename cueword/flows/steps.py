"""What the tasks of every flow have in common."""

import logging
from collections.abc import Callable
from typing import Any

from prefect import Task
from prefect.states import State

from cueword.core.errors import CuewordError
from cueword.flows.settings import FlowSettings

UP_TO_DATE = "UpToDate"  # the name of a completed state in which there was nothing to do


def step[**P, R](name: str, **options: Any) -> Callable[[Callable[P, R]], Task[P, R]]:
    """A task that Prefect neither caches nor stores, since DVC is the only cache."""
    return lambda function: Task(function, name=name, task_run_name=name, persist_result=False, **options)


def retrying(settings: FlowSettings) -> dict[str, Any]:
    """The options of a task that crosses the network."""
    delays = [settings.retry_seconds * 2**attempt for attempt in range(settings.download_retries)]
    return {"retries": len(delays), "retry_delay_seconds": delays or 0}


def fault(state: State) -> object:
    """The exception of a failed task."""
    return state.result(raise_on_failure=False)


def _without_traceback(record: logging.LogRecord) -> bool:
    """A fault that a user can mend fails a run with its message alone."""
    if record.exc_info and isinstance(record.exc_info[1], CuewordError):
        record.exc_info = None
    return True


for _name in ("prefect.flow_runs", "prefect.task_runs", "prefect.engine"):
    logging.getLogger(_name).addFilter(_without_traceback)
