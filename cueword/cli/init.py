from pathlib import Path
from typing import Annotated

import typer


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Write a complete copy of the project, with git and DVC set up."""
    from cueword.workspace.init import init

    init(folder)
