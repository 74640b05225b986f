"""The `cueword` command. Each command imports what it needs when it runs, so help appears at once."""

import atexit
import gc
from typing import Annotated

import typer

from cueword.cli.annotate import annotate
from cueword.cli.chat import chat
from cueword.cli.configure import configure
from cueword.cli.diff import diff
from cueword.cli.export import export
from cueword.cli.generate import generate
from cueword.cli.init import init
from cueword.cli.job import job
from cueword.cli.pairs import pairs
from cueword.cli.posts import posts
from cueword.cli.score import score
from cueword.cli.serve import serve
from cueword.cli.upgrade import upgrade
from cueword.core.errors import plain_errors
from cueword.core.registry import plugin_errors

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (init, upgrade, configure, pairs, generate, chat, serve, posts, score, diff, export, annotate):
    app.command()(command)
app.add_typer(job, name="job")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"cueword {version('cueword')}")
        raise typer.Exit


@app.callback()
def cueword(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Train, compare and try response generators."""


def main() -> None:
    gc.set_threshold(100_000)  # as in the stages, for quicker imports and a quicker exit
    atexit.register(gc.freeze)
    with plain_errors(), plugin_errors():
        app()
