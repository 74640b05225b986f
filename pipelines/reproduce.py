"""`dvc repro` in the workspace, as a Prefect flow."""

from prefect import flow
from pydantic import PositiveInt

from pipelines import artifacts
from pipelines.building import build
from pipelines.errors import FlowError
from pipelines.project import Project
from pipelines.steps import step


@flow
def reproduce(targets: list[str] | None = None, jobs: PositiveInt | None = None) -> None:
    """Bring the workspace up to date, with a task for each stage of dvc.yaml.

    Args:
        targets: Stages to build, with all that they need. By default, every stage.
        jobs: Stages that run at once. By default, flows.jobs of params.yaml.
    """
    project = Project.here()
    with project.alone("reproduce"):
        if build(project, targets or [], jobs or project.settings.jobs, project.settings):
            _compare(project)


@step("compare with the last commit")
def _compare(project: Project) -> None:
    try:
        diff = project.cueword("diff", "HEAD", "workspace", "--md", "--responses", "0")
    except FlowError as error:  # as on a first run, which is no fault of the build
        diff = artifacts.plain(f"No comparison: {error}")
    artifacts.publish("diff", "This run against the last commit, telling change from noise.", diff)
