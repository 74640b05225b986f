from typing import Annotated

import typer


def diff(
    before: Annotated[str, typer.Argument(help="A commit, branch, tag or DVC experiment.")] = "HEAD",
    after: Annotated[str, typer.Argument(help="Likewise.")] = "workspace",
    md: Annotated[bool, typer.Option("--md", help="Print Markdown.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    responses: Annotated[int, typer.Option(min=0, help="Changed responses to show; 0 prints no corpus text.")] = 5,
    gate: Annotated[
        bool, typer.Option("--fail-on-regression", help="Exit with 3 if the gate fails, and 4 if it is undecided.")
    ] = False,
) -> None:
    """Compare the parameters, metrics and responses of two revisions, telling change from noise."""
    if md and json:
        raise typer.BadParameter("choose --md or --json, not both")
    from cueword.workspace.diff import print_diff

    outcome = print_diff(before, after, "json" if json else "md" if md else "terminal", responses)
    if gate and outcome != "passed":
        raise typer.Exit(4 if outcome == "undecided" else 3)
