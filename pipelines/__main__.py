"""`python -m pipelines`. Each command imports its own flow, so that --help is quick."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from cueword.core.errors import plain_errors

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Stages at once; by default flows.jobs.")]


@app.callback()
def pipelines() -> None:
    """Run dvc.yaml as Prefect flows, from the top folder of the workspace."""


@app.command()
def reproduce(
    targets: Annotated[list[str] | None, typer.Argument(metavar="[TARGET...]", help="By default all stages.")] = None,
    jobs: Jobs = None,
) -> None:
    """Bring the workspace up to date, with a task for each stage."""
    from pipelines.reproduce import reproduce

    _run(reproduce, targets, jobs)


@app.command()
def refresh(
    jobs: Jobs = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Stop training on this of data/extra.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Skip the gate, and make this run the baseline.")] = False,
) -> None:
    """Build new data and commits apart from the workspace, and keep the result if it passes the gate."""
    from pipelines.refresh import refresh

    _run(refresh, jobs, drop, accept)


@app.command()
def sweep(
    grid: Annotated[list[str] | None, typer.Option("--set", "-S", metavar="KEY=A,B", help="Repeatable.")] = None,
    seed: Annotated[list[int] | None, typer.Option(help="Repeatable; by default flows.seeds.")] = None,
    metric: Annotated[list[str] | None, typer.Option(help="Repeatable; by default flows.sweep_metrics.")] = None,
    jobs: Jobs = None,
) -> None:
    """Run a grid with several seeds as DVC experiments, and say which setting is better."""
    from rich import print as show
    from rich.markdown import Markdown

    from pipelines.sweep import sweep

    summary = _run(sweep, grid, seed, metric, jobs)
    if sys.stdout.isatty():
        show(Markdown(summary))
    else:
        typer.echo(summary.encode())  # as bytes, so that a redirected file is UTF-8 on any system


@app.command()
def serve() -> None:
    """Run refresh on its schedule, and any flow on request, until stopped."""
    from pipelines.serve import serve

    serve()


def _run(flow: Callable[..., Any], *arguments: object) -> Any:
    from cueword.flows.project import Project
    from cueword.flows.server import connected

    Project.here()  # a wrong folder, pin or setting is refused before a server is started
    with connected():
        return flow(*arguments)


if __name__ == "__main__":
    with plain_errors():
        app(prog_name="python -m pipelines")
