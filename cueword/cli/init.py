from pathlib import Path
from typing import Annotated

import typer


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Make a workspace: the stages, the flows and params.yaml, with git and DVC set up."""
    from cueword.workspace.init import init

    init(folder)
