"""`python -m pipelines`. Each command imports Prefect only once the environment is set."""

import sys
from typing import Annotated

import typer

from pipelines.environment import set_defaults
from pipelines.errors import FlowError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Stages at once; by default flows.jobs.")]


@app.callback()
def pipelines() -> None:
    """Run dvc.yaml as Prefect flows, from the top folder of the project."""
    set_defaults()


@app.command()
def reproduce(
    targets: Annotated[list[str] | None, typer.Argument(metavar="[TARGET...]", help="By default all stages.")] = None,
    jobs: Jobs = None,
) -> None:
    """Bring the workspace up to date, with a task for each stage."""
    from pipelines.reproduce import reproduce

    reproduce(targets, jobs)


if __name__ == "__main__":
    try:
        app(prog_name="python -m pipelines")
    except (FlowError, OSError) as error:
        sys.exit(f"error: {error}")
