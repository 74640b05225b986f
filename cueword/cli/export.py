from pathlib import Path
from typing import Annotated

import typer


def export(
    source: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help="A workspace, by default this one; or the output of `cueword score`."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the files go.")] = Path("exports"),
) -> None:
    """Write the report's tables as CSV, Markdown and LaTeX, and its figures as PDF and SVG."""
    from cueword.workspace.export import export

    names = export(source, out)
    tables, figures = (sum(name.endswith(suffix) for name in names) for suffix in (".csv", ".pdf"))
    print(f"Wrote {tables} tables as CSV, Markdown and LaTeX, and {figures} figures as PDF and SVG, to {out}")
