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


def main() -> None:
    with plain_errors():
        app()
