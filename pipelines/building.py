"""Runs each stage as a Prefect task. DVC alone decides whether a stage has work to do."""

import re
from collections.abc import Sequence
from graphlib import TopologicalSorter
from pathlib import Path
from queue import SimpleQueue
from types import SimpleNamespace
from typing import Any

from prefect import flow
from prefect.futures import PrefectFuture
from prefect.states import Cancelled, Completed, State
from prefect.task_runners import ThreadPoolTaskRunner

from pipelines import artifacts
from pipelines.environment import share_of_cores
from pipelines.errors import FlowError
from pipelines.graph import Stage, read_stages
from pipelines.processes import Children, Stopped
from pipelines.project import Project
from pipelines.steps import UP_TO_DATE, fault, retrying, step

_EX_TEMPFAIL = 75  # how a stage says that a download failed


class DownloadFailed(FlowError):
    pass


def build(project: Project, targets: Sequence[str], jobs: int, settings: SimpleNamespace) -> bool:
    """Bring the stages up to date, and publish their artifacts. Returns whether that renewed or upheld the metrics."""
    stages = read_stages(project, targets)
    states = _run_all(project, stages, jobs, settings)
    artifacts.publish_validation(stages, states)
    if failed := [f"{name}: {fault(state)}" for name, state in states.items() if state.is_failed()]:
        blocked = sum(state.is_pending() for state in states.values())
        raise FlowError("\n".join([f"{len(failed)} of {len(stages)} stages failed, which blocked {blocked}.", *failed]))
    if unfinished := [name for name, state in states.items() if not state.is_completed()]:
        raise FlowError(f"these stages did not finish: {', '.join(unfinished)}")
    return artifacts.publish_metrics(project, stages)


@flow(name="build", validate_parameters=False)
def build_checkout(folder: str, jobs: int, settings: dict[str, Any]) -> None:
    """All of dvc.yaml in a private checkout, as a part of a refresh or a sweep."""
    build(Project(Path(folder)), [], jobs, SimpleNamespace(**settings))


def _run_all(project: Project, stages: list[Stage], jobs: int, settings: SimpleNamespace) -> dict[str, State]:
    """A stage is submitted only when those before it have ended, so that waiting never takes up one of the jobs."""
    by_name = {stage.name: stage for stage in stages}
    order = TopologicalSorter({stage.name: stage.upstream for stage in stages})
    order.prepare()
    futures: dict[str, PrefectFuture[Any]] = {}
    ended: SimpleQueue[str] = SimpleQueue()
    runner: ThreadPoolTaskRunner[Any] = ThreadPoolTaskRunner(max_workers=jobs)

    def submit(stage: Stage, children: Children) -> None:
        upstream = [futures[name] for name in stage.upstream]
        due = stage.stale or any(future.state.name != UP_TO_DATE for future in upstream)
        sharers = min(jobs, 1 + stage.rivals)
        named = _run_stage.with_options(
            name=stage.name, task_run_name=stage.name, description=stage.description, **retrying(settings)
        )
        parameters = {"project": project, "children": children, "name": stage.name, "due": due, "sharers": sharers}
        futures[stage.name] = runner.submit(named, parameters, wait_for=upstream)
        futures[stage.name].add_done_callback(lambda _: ended.put(stage.name))

    with runner, Children() as children:  # the children are ended first, since the runner waits for its threads
        while order.is_active():
            for name in order.get_ready():
                submit(by_name[name], children)
            futures[name := ended.get()].wait()
            order.done(name)
    return {name: futures[name].state for name in by_name}


@step("stage", retry_condition_fn=lambda task, run, state: isinstance(fault(state), DownloadFailed))
def _run_stage(project: Project, children: Children, name: str, due: bool, sharers: int) -> State:
    if not due:
        return Completed(name=UP_TO_DATE)
    try:
        status, lines = project.logged_dvc(children, share_of_cores(sharers), "repro", "--single-item", name)
    except Stopped:
        return Cancelled(message="The run was stopped. The next one resumes here.")
    if status:
        temporary = any(re.fullmatch(rf"ERROR: failed to reproduce .* exited with {_EX_TEMPFAIL}", x) for x in lines)
        raise (DownloadFailed if temporary else FlowError)(_reason(lines) or f"DVC exited with {status}")
    if any(line.endswith(f"'{name}' didn't change, skipping") for line in lines):
        return Completed(name=UP_TO_DATE)
    if any(line.startswith(f"Stage '{name}' is cached") for line in lines):
        return Completed(name="Restored", message="DVC's run cache had its outputs.")
    return Completed()


def _reason(lines: list[str]) -> str:
    """The stage's own message if it gave one, or else its last words and DVC's."""
    starts = [number for number, line in enumerate(lines) if line.startswith("error: ")]
    if not starts:
        return "\n".join(lines[-3:])
    return "\n".join(line for line in lines[starts[-1] :] if not line.startswith("ERROR: ")).removeprefix("error: ")
