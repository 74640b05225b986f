"""`dvc repro` in the workspace, as a Prefect flow."""

from prefect import flow
from pydantic import PositiveInt

from cueword.flows.building import build
from cueword.flows.gate import compare_with_last_commit
from cueword.flows.project import Project


@flow
def reproduce(targets: list[str] | None = None, jobs: PositiveInt | None = None) -> None:
    """Bring the workspace up to date, with a task for each stage of dvc.yaml.

    Args:
        targets: Stages to build, with all that they need. By default, every stage.
        jobs: Stages that run at once. By default, flows.jobs of params.yaml.
    """
    project = Project.here()
    with project.alone("reproduce"):
        if build(project, targets or [], jobs):
            compare_with_last_commit(project)
