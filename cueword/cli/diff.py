from typing import Annotated, Literal

import typer


def diff(
    before: Annotated[str, typer.Argument(help="A commit, branch, tag or DVC experiment.")] = "HEAD",
    after: Annotated[str, typer.Argument(help="Likewise.")] = "workspace",
    form: Annotated[
        Literal["terminal", "markdown", "json"] | None,
        typer.Option("--format", help="markdown is a comment for a pull request."),
    ] = None,
    md: Annotated[bool, typer.Option("--md", help="Short for --format markdown --responses 5.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Short for --format json.")] = False,
    responses: Annotated[
        int | None, typer.Option(min=0, help="Changed responses to show, which are corpus text: 5, or in markdown 0.")
    ] = None,
    gate: Annotated[
        bool, typer.Option("--fail-on-regression", help="Exit with 3 if the gate fails, and 4 if it is undecided.")
    ] = False,
) -> None:
    """Compare the parameters, metrics and responses of two revisions, telling change from noise."""
    if md + json + bool(form) > 1:
        raise typer.BadParameter("choose one of --format, --md and --json")
    from cueword.workspace.diff import print_diff

    if responses is None:
        responses = 0 if form == "markdown" else 5
    outcome = print_diff(before, after, "json" if json else "markdown" if md else form or "terminal", responses)
    if gate and outcome != "passed":
        raise typer.Exit(4 if outcome == "undecided" else 3)
