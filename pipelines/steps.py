"""What the tasks of every flow have in common."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, ParamSpec, TypeVar

from prefect import Task
from prefect.states import State

P = ParamSpec("P")
R = TypeVar("R")

UP_TO_DATE = "UpToDate"  # the name of a completed state in which there was nothing to do


def step(name: str, **options: Any) -> Callable[[Callable[P, R]], Task[P, R]]:
    """A task that Prefect neither caches nor stores, since DVC is the only cache."""
    return lambda function: Task(function, name=name, task_run_name=name, persist_result=False, **options)


def retrying(settings: SimpleNamespace) -> dict[str, Any]:
    """The options of a task that crosses the network."""
    delays = [settings.retry_seconds * 2**attempt for attempt in range(settings.download_retries)]
    return {"retries": len(delays), "retry_delay_seconds": delays or 0}


def fault(state: State) -> object:
    """The exception of a failed task."""
    return state.result(raise_on_failure=False)
