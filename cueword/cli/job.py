from pathlib import Path
from typing import Annotated

import typer

job = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Train a model on a machine that has only torch.")


@job.command("export")
def export_job(
    model: str,
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    seed: Annotated[int | None, typer.Option(help="One of the model's seeds; by default its first.")] = None,
) -> None:
    """Write the ids, the settings and the code that MODEL needs into a new folder."""
    from cueword.workspace.jobs import export_job

    export_job(model, folder, seed)


@job.command("import")
def import_job(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Take the weights trained in DIR as the output of their model's stage."""
    from cueword.workspace.jobs import import_job

    import_job(folder)
