from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cueword.cli.options import Plugins
from cueword.cli.posts import Column, Encoding, Layout, corpus_keys
from cueword.core.errors import CuewordError

Text = str | None
Paths = list[Path] | None


def score(
    systems: Annotated[
        list[str], typer.Argument(metavar="NAME=FILE...", help="A line a post, or a table by id or post.")
    ],
    test: Annotated[list[Path], typer.Option(metavar="FILE", help="The posts, with any references, in any layout.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the page, the JSON and each post's scores.")
    ] = None,
    train: Annotated[Paths, typer.Option(metavar="FILE", help="Adapt the scorer on this, into OUT/scorer.")] = None,
    scorer: Annotated[Path | None, typer.Option(metavar="DIR", help="A scorer that was adapted before.")] = None,
    ratings: Annotated[Paths, typer.Option(metavar="FILE", help="People's ratings, to check the metrics by.")] = None,
    baseline: Annotated[Text, typer.Option(metavar="NAME", help="By default the first system.")] = None,
    metric: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this one; it may be repeated.")] = None,
    language: Annotated[Literal["zh", "en", "other"] | None, typer.Option(help="By default the text tells.")] = None,
    judge_url: Annotated[Text, typer.Option(help="An OpenAI-compatible endpoint. It is sent the texts.")] = None,
    judge_model: Annotated[Text, typer.Option(help="The judge's name there.")] = None,
    judge_key_variable: Annotated[Text, typer.Option(help="The environment variable that holds its key.")] = None,
    plugins: Plugins = None,
    layout: Layout = None,
    post_column: Column = None,
    response_column: Column = None,
    encoding: Encoding = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="As in params.yaml: bertscore.model=DIR.")
    ] = None,
) -> None:
    """Compare responses that were made anywhere. It needs no workspace."""
    from cueword.scoring.inputs import check_names

    named = list(map(_named, systems))
    check_names([name for name, _ in named])
    judge = {"url": judge_url, "model": judge_model, "key_variable": judge_key_variable}
    settings: dict[str, dict[str, Any]] = {"judge": {key: value for key, value in judge.items() if value}}
    settings["corpus"] = corpus_keys(layout, post_column, response_column, encoding)
    for section, key, value in map(_setting, changes or []):
        settings.setdefault(section, {})[key] = value
    from cueword.scoring.score import score

    options: dict[str, Any] = {"out": out, "train": train or (), "scorer": scorer, "ratings": ratings or ()}
    options |= {"plugins": plugins, "metrics": metric or (), "baseline": baseline, "language": language}
    print(score(test, dict(named), **options, settings=settings))
    if out is not None:
        print(f"\nThe whole report is {out / 'index.html'}")


def _named(argument: str) -> tuple[str, Path]:
    """A bare file gives the system its name. No shell expands a ~ after the =."""
    name, sign, file = argument.partition("=")
    if not sign or Path(argument).is_file():
        return Path(argument).stem, Path(argument)
    if not file:
        raise CuewordError(f"{argument} names no file. Give each system as NAME=FILE")
    return name, Path(file).expanduser()


def _setting(change: str) -> tuple[str, str, Any]:
    from ruamel.yaml import YAML, YAMLError

    name, sign, text = change.partition("=")
    section, dot, key = name.partition(".")
    try:
        if sign and dot:
            return section, key, YAML(typ="safe", pure=True).load(text) if text else ""
    except YAMLError:
        pass
    raise CuewordError(f"--set {name} must be like significance.alpha=0.01, with a value as in params.yaml")
