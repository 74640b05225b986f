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


@app.command()
def refresh(
    jobs: Jobs = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Stop training on this of data/extra.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Skip the gate, and make this run the baseline.")] = False,
) -> None:
    """Build new data and commits apart from the workspace, and keep the result if it passes the gate."""
    from pipelines.refresh import refresh

    refresh(jobs, drop, accept)


@app.command()
def sweep(
    grid: Annotated[list[str] | None, typer.Option("--set", "-S", metavar="KEY=A,B", help="Repeatable.")] = None,
    seed: Annotated[list[int] | None, typer.Option(help="Repeatable; by default flows.seeds.")] = None,
    metric: Annotated[list[str] | None, typer.Option(help="Repeatable; by default flows.sweep_metrics.")] = None,
    jobs: Jobs = None,
) -> None:
    """Run a grid with several seeds as DVC experiments, and print the mean and spread."""
    from rich import print as show
    from rich.markdown import Markdown

    from pipelines.sweep import sweep

    summary = sweep(grid, seed, metric, jobs)
    if sys.stdout.isatty():
        show(Markdown(summary))
    else:
        print(summary)


@app.command()
def serve() -> None:
    """Run refresh on its schedule, and any flow on request, until stopped."""
    from pipelines.serve import serve

    serve()


if __name__ == "__main__":
    try:
        app(prog_name="python -m pipelines")
    except (FlowError, OSError) as error:
        sys.exit(f"error: {error}")
