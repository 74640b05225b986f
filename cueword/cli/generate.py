from pathlib import Path
from typing import Annotated

import typer

from cueword.cli import options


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
    from cueword.cli.generate_lines import generate
    from cueword.systems.system import System

    generate(System(model, device), source, json, options.given_choices(context))
