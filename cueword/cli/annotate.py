from pathlib import Path
from typing import Annotated

import typer


def annotate(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE...]", exists=True, dir_okay=False)] = None,
    collect: Annotated[bool, typer.Option("--collect", help="Take in filled sheets, or any table of ratings.")] = False,
    again: Annotated[bool, typer.Option("--again", help="Also repeat rows that were given and are unrated.")] = False,
) -> None:
    """Write a blind sheet for each rater into data/ratings/, as `ratings` in params.yaml says."""
    if (files and not collect) or (collect and again):
        raise typer.BadParameter("give --collect with any filled sheets, or --again, or nothing")
    from cueword.workspace import annotate

    if collect:
        annotate.collect(files or [])
    else:
        annotate.hand_out(again)
