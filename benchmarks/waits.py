"""What a user waits for, in the finished and committed project in the current folder: `python -m benchmarks.waits`."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import cueword
from benchmarks.measuring import run
from cueword.core.errors import plain_errors
from cueword.core.files import write_text
from cueword.core.settings import read_params
from cueword.corpus.held_out import read_held_out

_BEAMS, _POSTS, _SINGLES, _LONG_CHARACTERS = (1, 5, 10, 20), 400, 40, 500
_MODELS = Path("data/models")


def time_commands(system: str, post: str) -> None:
    with TemporaryDirectory() as folder:
        write_text(posts := Path(folder, "posts.txt"), post)
        commands: dict[str, list[object]] = {
            "cueword --help": ["cueword", "--help"],
            "dvc repro, with nothing to do": ["dvc", "repro"],
            "cueword diff": ["cueword", "diff"],
            "cueword generate, one post": ["cueword", "generate", _MODELS / system, "--input", posts],
        }
        for title, command in commands.items():
            print(f"{title:32}{median(run(command).seconds for _ in range(3)):6.2f} s", flush=True)


def time_responding(names: list[str], posts: list[str]) -> None:
    """Through `respond`, so segmenting and spelling count too."""
    text = "".join(posts) * _LONG_CHARACTERS
    long_posts = [text[start : start + _LONG_CHARACTERS] for start in range(0, 100 * _SINGLES, 100)]
    cases: dict[str, tuple[list[list[str]], dict[str, Any]]] = {
        **{f"beam {beam}": ([posts], {"beam": beam}) for beam in _BEAMS},
        "alone": ([[post] for post in posts[:_SINGLES]], {"beam": 10}),
        "long": ([long_posts], {"beam": 10}),
        "top-k": ([posts], {"top_k": 10}),
        "nucleus": ([posts], {"top_p": 0.9}),
    }
    print(f"\n{'posts/s':16}" + "".join(f"{title:>9}" for title in cases))
    systems = {name: cueword.load(_MODELS / name) for name in names}
    for name, system in systems.items():
        system.respond(posts[:_SINGLES])
        rates = (_rate(partial(system.respond, **choices), calls) for calls, choices in cases.values())
        print(f"{name:16}" + "".join(f"{rate:9.0f}" for rate in rates), flush=True)


def _rate(respond: Callable[[list[str]], object], calls: list[list[str]]) -> float:
    start = time.perf_counter()
    for posts in calls:
        respond(posts)
    return sum(map(len, calls)) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["commands", "responding"])
    only = parser.parse_args().only
    names = list(read_params()["systems"])
    posts = read_held_out(Path("data/pairs"), "test").posts[:_POSTS]
    if only != "responding":
        time_commands(names[0], posts[0])
    if only != "commands":
        time_responding(names, posts)


if __name__ == "__main__":
    with plain_errors():
        main()
