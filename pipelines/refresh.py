"""The flow that people schedule: build what is new in a private checkout, and keep it if it passes the gate."""

from prefect import flow, get_run_logger
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, State
from pydantic import PositiveInt

from cueword.flows.project import Project
from cueword.flows.refreshing import Refresh
from cueword.flows.steps import UP_TO_DATE


@flow
def refresh(jobs: PositiveInt | None = None, drop: list[str] | None = None, accept: bool = False) -> State:
    """Build new data and new commits, and record the result on the results branch if it passes the gate.

    Args:
        jobs: Stages that run at once. By default, flows.jobs of params.yaml.
        drop: Accepted files or folders of data/extra to stop training on.
        accept: Skip the gate, and make this run the baseline.
    """
    project = Project.here()
    with project.alone("refresh", wait="auto-scheduled" not in flow_run.tags) as alone:
        if not alone:  # so that scheduled runs never pile up behind a long one
            return Cancelled(message="Another refresh is running.")
        run = Refresh(project, jobs)
        if not (drop or accept) and run.is_judged():
            return Completed(name=UP_TO_DATE, message="Nothing is new.")
        run.warn_of_uncommitted()
        before = run.commits
        if not (before.references or accept):
            get_run_logger().info("No run is accepted yet: building the commit alone, to judge new data against")
            run.attempt(with_files=False)
        if run.files or drop or run.commits == before:
            run.attempt(with_files=True, drop=drop or [], accept=accept)
    if run.commits == before:
        return Completed(name=UP_TO_DATE, message="Nothing that is new changes the results.")
    return Completed(name="Accepted", message=f"{project.settings.results_branch} is at {run.commits.accepted:.7}.")
