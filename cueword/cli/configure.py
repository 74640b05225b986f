from typing import Annotated

import typer


def configure(
    more: Annotated[list[str] | None, typer.Argument(metavar="[FILE...]", help="More files for --corpus.")] = None,
    preset: Annotated[str | None, typer.Option(help="starter, cpu or paper.")] = None,
    corpus: Annotated[list[str] | None, typer.Option(metavar="FILE...", help="Files or URLs, split by post.")] = None,
    train: Annotated[list[str] | None, typer.Option(metavar="FILE", help="Of a ready-made split; repeatable.")] = None,
    valid: Annotated[list[str] | None, typer.Option(metavar="FILE", help="Likewise.")] = None,
    test: Annotated[list[str] | None, typer.Option(metavar="FILE", help="Likewise.")] = None,
) -> None:
    """Write a preset into params.yaml, and copy a corpus into data/raw/ under DVC."""
    if more and (not corpus or train or valid or test):
        raise typer.BadParameter(f"put --corpus, --train, --valid or --test before {more[0]}")
    sources = {"files": (corpus or []) + (more or []), "train": train or [], "valid": valid or [], "test": test or []}
    if not preset and not any(sources.values()):
        raise typer.BadParameter("give --preset, --corpus, or both")
    from cueword.workspace.configure import configure

    configure(preset, sources)
