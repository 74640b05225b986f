from typing import Annotated

import typer


def configure(
    more: Annotated[list[str] | None, typer.Argument(metavar="[FILE...]", help="More files for --corpus.")] = None,
    preset: Annotated[str | None, typer.Option(help="starter, small, cpu or paper: these sizes instead.")] = None,
    corpus: Annotated[list[str] | None, typer.Option(metavar="FILE...", help="Files or URLs, to be split.")] = None,
    train: Annotated[list[str] | None, typer.Option(metavar="FILE", help="Of a ready-made split; repeatable.")] = None,
    valid: Annotated[list[str] | None, typer.Option(metavar="FILE", help="Likewise.")] = None,
    test: Annotated[list[str] | None, typer.Option(metavar="FILE", help="Likewise.")] = None,
) -> None:
    """Copy a corpus into data/raw/ under DVC, and write its language and sizes that fit into params.yaml."""
    if more and (not corpus or train or valid or test):
        raise typer.BadParameter(f"put --corpus, --train, --valid or --test before {more[0]}")
    sources = {"files": (corpus or []) + (more or []), "train": train or [], "valid": valid or [], "test": test or []}
    if not preset and not any(sources.values()):
        raise typer.BadParameter("give --preset, --corpus, or both")
    from cueword.workspace.configure import configure

    configure(preset, sources)
