"""The `cueword` command. Each command imports what it needs when it runs, so help appears at once."""

from pathlib import Path
from typing import Annotated

import typer

from cueword.app import options
from cueword.errors import plain_errors

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def cueword() -> None:
    """Train, compare and try cue-word driven response generators."""


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Write a complete copy of the project, with git and DVC set up."""
    from cueword.app.init import init

    init(folder)


@app.command()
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
    from cueword.app.configure import configure

    configure(preset, sources)


@app.command()
def generate(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(metavar="MODEL_DIR", help="A bundle, such as data/models/cwdsv_base.")],
    source: Annotated[Path | None, typer.Option("--input", help="A post a line; by default standard input.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print post, response, tokens, cues and score.")] = False,
    beam: options.Beam = None,
    n_best: options.NBest = 1,
    cue: options.Cue = None,
    min_length: options.MinLength = None,
    banned_words: options.Ban = None,
    sampling: options.Sample = None,
    top_k: options.TopK = None,
    top_p: options.TopP = None,
    temperature: options.Temperature = None,
    seed: options.Seed = None,
    distinct_openings: options.DistinctOpenings = None,
    device: options.Device = "auto",
) -> None:
    """Answer posts: one line out for each line in. A choice that is not given is the bundle's own."""
    from cueword.app.generate import generate
    from cueword.systems.system import System

    generate(System(model, device), source, json, options.given_choices(context))


Bundles = Annotated[list[Path], typer.Argument(metavar="MODEL_DIR...", help="Bundles, such as data/models/*.")]


@app.command()
def chat(
    context: typer.Context,
    models: Bundles,
    beam: options.Beam = None,
    n_best: options.NBest = 1,
    cue: options.Cue = None,
    min_length: options.MinLength = None,
    banned_words: options.Ban = None,
    sampling: options.Sample = None,
    top_k: options.TopK = None,
    top_p: options.TopP = None,
    temperature: options.Temperature = None,
    seed: options.Seed = None,
    distinct_openings: options.DistinctOpenings = None,
    device: options.Device = "auto",
) -> None:
    """Type posts and read each system's responses. /cue WORD makes CWDSV answer again, saying WORD."""
    from cueword.app.chat import Chat
    from cueword.app.named_systems import load_systems

    Chat(load_systems(models, device), options.given_choices(context)).run()


@app.command()
def serve(
    models: Bundles,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in, with no password.")] = "127.0.0.1",
    queue: Annotated[int, typer.Option(min=64, help="The most posts that may wait; more get 503.")] = 512,
    device: options.Device = "auto",
) -> None:
    """Serve a web page, and POST /respond with {"posts": [...]}."""
    from cueword.app.server.listening import serve

    serve(models, host, port, queue, device)


@app.command()
def pairs(
    files: Annotated[list[str], typer.Argument(metavar="FILE [FILE]", help="A path or URL, or two parallel files.")],
    layout: Annotated[str | None, typer.Option(help="auto, table, turns, dialogues, conv, json or jsonl.")] = None,
    post_column: Annotated[str | None, typer.Option(help="A name, or a number from 1.")] = None,
    response_column: Annotated[str | None, typer.Option(help="A name, or a number from 1.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Such as gb18030. By default it is detected.")] = None,
) -> None:
    """Print the pairs that ingest reads from a file, before cleaning, as JSON Lines."""
    from cueword.app.pairs import print_pairs

    given = {"layout": layout, "post_column": post_column, "response_column": response_column, "encoding": encoding}
    print_pairs(files, given)


@app.command()
def diff(
    before: Annotated[str, typer.Argument(help="A commit, branch, tag or DVC experiment.")] = "HEAD",
    after: Annotated[str, typer.Argument(help="Likewise.")] = "workspace",
    md: Annotated[bool, typer.Option("--md", help="Print Markdown.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    responses: Annotated[int, typer.Option(min=0, help="Changed responses to show; 0 prints no corpus text.")] = 5,
    gate: Annotated[bool, typer.Option("--fail-on-regression", help="Exit with 3 unless the gate passes.")] = False,
) -> None:
    """Compare the parameters, metrics and responses of two revisions, telling change from noise."""
    if md and json:
        raise typer.BadParameter("choose --md or --json, not both")
    from cueword.app.diff import print_diff

    if not print_diff(before, after, "json" if json else "md" if md else "terminal", responses) and gate:
        raise typer.Exit(3)


@app.command()
def annotate(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE...]", exists=True, dir_okay=False)] = None,
    collect: Annotated[bool, typer.Option("--collect", help="Take filled sheets in, and put them under DVC.")] = False,
    again: Annotated[bool, typer.Option("--again", help="Also repeat rows that were given and are unrated.")] = False,
) -> None:
    """Write a blind sheet for each rater into data/ratings/, as `ratings` in params.yaml says."""
    if (files and not collect) or (collect and again):
        raise typer.BadParameter("give --collect with any filled sheets, or --again, or nothing")
    from cueword.app import annotate

    if collect:
        annotate.collect(files or [])
    else:
        annotate.hand_out(again)


job = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(job, name="job", help="Train a model on a machine that has only torch.")


@job.command("export")
def export_job(model: str, folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write the ids, the settings and the code that MODEL needs into a new folder."""
    from cueword.app.jobs import export_job

    export_job(model, folder)


@job.command("import")
def import_job(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Take the weights trained in DIR as the output of their model's stage."""
    from cueword.app.jobs import import_job

    import_job(folder)


def main() -> None:
    with plain_errors():
        app()
