"""The `cueword` command. Each command imports what it needs when it runs, so help appears at once."""

import typer

from cueword.errors import plain_errors

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def cueword() -> None:
    """Train, compare and try cue-word driven response generators."""


def main() -> None:
    with plain_errors():
        app()
