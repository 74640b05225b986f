"""The options that `generate` and `chat` share. A decoding choice that is not given is the bundle's own."""

from pathlib import Path
from typing import Annotated, Any

import typer

Bundles = Annotated[list[Path], typer.Argument(metavar="MODEL_DIR...", help="Bundles, such as data/models/*.")]
Beam = Annotated[int | None, typer.Option(min=1, help="Hypotheses kept at each step.")]
NBest = Annotated[int, typer.Option(min=1, help="Responses for each post.")]
Cue = Annotated[str | None, typer.Option(metavar="WORD", help="Make CWDSV say this word.")]
MinLength = Annotated[int | None, typer.Option(help="Tokens before a response may end.")]
Ban = Annotated[list[str] | None, typer.Option("--ban", metavar="WORD", help="Never say this word; repeatable.")]
Sample = Annotated[bool | None, typer.Option("--sample", help="Draw at random. The next three options imply it.")]
TopK = Annotated[int | None, typer.Option(help="Draw among this many of the likeliest.")]
TopP = Annotated[float | None, typer.Option(help="Draw among the fewest that hold this share of the probability.")]
Temperature = Annotated[float | None, typer.Option(help="Above 1, draws are bolder.")]
Seed = Annotated[int | None, typer.Option(help="With the post, it decides the draws.")]
DistinctOpenings = Annotated[
    bool | None,
    typer.Option("--distinct-openings/--no-distinct-openings", help="One response for each first cue or token."),
]
Device = Annotated[str, typer.Option(help="auto, cpu or cuda.")]
Plugins = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Run the plug-ins in this folder; by default this workspace's.")
]


def given_choices(context: typer.Context) -> dict[str, Any]:
    """The decoding choices that were given, by the names that `respond` has for them."""
    others = {"model", "models", "source", "encoding", "json_input", "json", "device", "plugins"}
    return {name: value for name, value in context.params.items() if name not in others and value not in (None, ())}
