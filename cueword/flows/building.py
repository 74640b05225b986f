"""Runs each stage as a Prefect task. DVC alone decides whether a stage has work to do."""

import re
from collections.abc import Sequence
from graphlib import TopologicalSorter
from queue import SimpleQueue
from typing import Any

from prefect import flow
from prefect.futures import PrefectFuture
from prefect.states import Cancelled, Completed, State
from prefect.task_runners import ThreadPoolTaskRunner

from cueword.core.errors import CuewordError, DownloadError
from cueword.flows import artifacts
from cueword.flows.environment import share_of_cores
from cueword.flows.graph import Graph
from cueword.flows.processes import Children, Stopped
from cueword.flows.project import Project
from cueword.flows.steps import UP_TO_DATE, fault, retrying, step
from cueword.workspace.repo import open_project

_DOWNLOAD_FAILED = re.compile(r"ERROR: failed to reproduce .* exited with 75")


def build(project: Project, targets: Sequence[str], jobs: int | None) -> bool:
    """Bring the stages up to date, and publish their artifacts. Returns whether that renewed or upheld the metrics."""
    project.mend_locks()
    with open_project(project.root) as repo:
        graph = Graph(repo, targets)
        states = _run_all(project, graph, jobs or project.settings.jobs)
    artifacts.publish_validation(graph, states)
    if failed := [f"{name}: {fault(state)}" for name, state in states.items() if state.is_failed()]:
        blocked = sum(state.is_pending() for state in states.values())
        summary = f"{len(failed)} of {len(states)} stages failed, which blocked {blocked}."
        raise CuewordError("\n".join([summary, *failed]))
    if unfinished := [name for name, state in states.items() if not state.is_completed()]:
        raise CuewordError(f"these stages did not finish: {', '.join(unfinished)}")
    return artifacts.publish_metrics(project, graph)


def build_apart(checkout: Project, title: str, jobs: int | None) -> None:
    """All of a private checkout's dvc.yaml, as a run of its own within a refresh or a sweep."""
    flow(name="build", flow_run_name=lambda: title)(lambda: build(checkout, [], jobs))()


def _run_all(project: Project, graph: Graph, jobs: int) -> dict[str, State]:
    """A stage is submitted only when those before it have ended, so that waiting never takes up one of the jobs."""
    order = TopologicalSorter(graph.upstream)
    order.prepare()
    futures: dict[str, PrefectFuture[Any]] = {}
    ended: SimpleQueue[str] = SimpleQueue()
    runner: ThreadPoolTaskRunner[Any] = ThreadPoolTaskRunner(max_workers=jobs)

    def submit(name: str, children: Children) -> None:
        upstream, stage = [futures[each] for each in graph.upstream[name]], graph.stages[name]
        due = all(future.state.is_completed() for future in upstream) and graph.is_due(name)
        sharers = min(jobs, 1 + graph.rivals(name)) if due and jobs > 1 else 1

        @step(name, description=stage.desc, retry_condition_fn=_may_pass, **retrying(project.settings))
        def run() -> State:
            return _run_stage(project, children, name, sharers, stage.always_changed) if due else _up_to_date()

        futures[name] = runner.submit(run, {}, wait_for=upstream)
        futures[name].add_done_callback(lambda _: ended.put(name))

    with runner, Children() as children:  # the children are ended first, since the runner waits for its threads
        while order.is_active():
            for name in order.get_ready():
                submit(name, children)
            futures[name := ended.get()].wait()
            order.done(name)
    return {name: futures[name].state for name in graph.stages}


def _run_stage(project: Project, children: Children, name: str, sharers: int, always_runs: bool) -> State:
    try:
        status, lines = project.logged_dvc(children, share_of_cores(sharers), "repro", "--single-item", name)
    except Stopped:
        return Cancelled(message="The run was stopped. The next one resumes here.")
    if status:
        temporary = any(map(_DOWNLOAD_FAILED.fullmatch, lines))
        raise (DownloadError if temporary else CuewordError)(_reason(lines) or f"DVC exited with {status}")
    if any(line.startswith(f"Stage '{name}' is cached") for line in lines):
        return Completed(name="Restored", message="DVC's run cache had its outputs.")
    if always_runs and not any(line.startswith(("Updating lock file", "Generating lock file")) for line in lines):
        return _up_to_date()
    return Completed()


def _up_to_date() -> State:
    return Completed(name=UP_TO_DATE)


def _may_pass(task: object, run: object, state: State) -> bool:
    return isinstance(fault(state), DownloadError)


def _reason(lines: list[str]) -> str:
    """The stage's own message if it gave one, or else its last words and DVC's."""
    starts = [number for number, line in enumerate(lines) if line.startswith("error: ")]
    if not starts:
        return "\n".join(lines[-3:])
    return "\n".join(line for line in lines[starts[-1] :] if not line.startswith("ERROR: ")).removeprefix("error: ")
