from typing import Annotated

import typer


def pairs(
    files: Annotated[list[str], typer.Argument(metavar="FILE [FILE]", help="A path or URL, or two parallel files.")],
    layout: Annotated[str | None, typer.Option(help="auto, table, turns, dialogues, conv, json or jsonl.")] = None,
    post_column: Annotated[str | None, typer.Option(help="A name, or a number from 1.")] = None,
    response_column: Annotated[str | None, typer.Option(help="A name, or a number from 1.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Such as gb18030. By default it is detected.")] = None,
) -> None:
    """Print the pairs that ingest reads from a file, before cleaning, as JSON Lines."""
    from cueword.cli.pairs_lines import print_pairs

    given = {"layout": layout, "post_column": post_column, "response_column": response_column, "encoding": encoding}
    print_pairs(files, given)
