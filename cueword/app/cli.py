"""The `cueword` command. Each command imports what it needs when it runs, so help appears at once."""

from typing import Annotated

import typer

from cueword.errors import plain_errors

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def cueword() -> None:
    """Train, compare and try cue-word driven response generators."""


@app.command()
def pairs(
    files: Annotated[list[str], typer.Argument(metavar="FILE [FILE]", help="A path or URL, or two parallel files.")],
    layout: Annotated[str | None, typer.Option(help="auto, table, turns, dialogues, conv, json or jsonl.")] = None,
    post_column: Annotated[str | None, typer.Option(help="A name, or a number from 1.")] = None,
    response_column: Annotated[str | None, typer.Option(help="A name, or a number from 1.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Such as gb18030. By default it is detected.")] = None,
) -> None:
    """Print the pairs that ingest reads from a file, before cleaning, as JSON Lines."""
    from cueword.app.pairs import print_pairs

    options = {"layout": layout, "post_column": post_column, "response_column": response_column, "encoding": encoding}
    print_pairs(files, options)


@app.command()
def diff(
    before: Annotated[str, typer.Argument(help="A commit, branch, tag or DVC experiment.")] = "HEAD",
    after: Annotated[str, typer.Argument(help="Likewise.")] = "workspace",
    md: Annotated[bool, typer.Option("--md", help="Print Markdown.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    responses: Annotated[int, typer.Option(min=0, help="Changed responses to show; 0 prints no corpus text.")] = 5,
    gate: Annotated[bool, typer.Option("--fail-on-regression", help="Exit with 3 unless the gate passes.")] = False,
) -> None:
    """Compare the parameters, metrics and responses of two revisions, telling change from noise."""
    if md and json:
        raise typer.BadParameter("choose --md or --json, not both")
    from cueword.app.diff import print_diff

    if not print_diff(before, after, "json" if json else "md" if md else "terminal", responses) and gate:
        raise typer.Exit(3)


def main() -> None:
    with plain_errors():
        app()
