"""`cueword chat`: type a post, and read every system's responses."""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from cueword.core.errors import CuewordError
from cueword.systems.system import Response, System

_HELP = "Type a post. /cue WORD has CWDSV answer the last post again, saying WORD. /quit or Ctrl-D ends."
_COMMAND = re.compile(r"/([a-z]+)(?:\s+(.*))?")  # not every slash: a repost begins with //@
_LIKELY_CUES = 4


class Chat:
    def __init__(self, systems: Mapping[str, System], choices: Mapping[str, Any]) -> None:
        """`choices` are arguments of `System.respond`. A cue leaves the other systems free."""
        self._systems, self._choices = systems, choices
        self._steerable = [name for name, system in systems.items() if system.steerable]
        self._console = Console(markup=False, emoji=False, highlight=False)
        for name in systems:
            self._respond(name, [], choices)  # refuse a bad option now, not at every post

    def run(self) -> None:
        post = None
        if sys.stdin.isatty():
            self._console.print(_HELP, style="dim")
        for line in _lines():
            command = _COMMAND.fullmatch(line)
            if not command:
                post = line
                self._show(post, list(self._systems), self._choices)
            elif command[1] == "quit":
                return
            elif command[1] != "cue" or not command[2]:
                self._console.print(_HELP)
            elif not self._steerable:
                self._console.print("Only CWDSV takes a cue, and none of these systems is CWDSV.")
            elif post is None:
                self._console.print("Type a post first.")
            else:
                self._show(post, self._steerable, {**self._choices, "cue": command[2], "distinct_openings": False})

    def _respond(self, name: str, posts: list[str], choices: Mapping[str, Any]) -> list[Response]:
        if self._steerable and name not in self._steerable:
            choices = {key: value for key, value in choices.items() if key != "cue"}
        try:
            return self._systems[name].respond(posts, **choices)
        except CuewordError as error:
            raise CuewordError(f"{name}: {error}") from None

    def _show(self, post: str, names: list[str], choices: Mapping[str, Any]) -> None:
        table = Table.grid(padding=(0, 2))
        table.add_column(style="cyan", overflow="fold")
        table.add_column(style="dim", justify="right", no_wrap=True)
        table.add_column(overflow="fold")
        for name in names:
            try:
                (best,) = self._respond(name, [post], choices)
            except CuewordError as error:  # another system may know the word
                self._console.print(str(error), style="red")
                continue
            for each in (best, *best.alternatives):
                table.add_row(name if each is best else "", f"{each.score:.2f}", _with_cues(each))
            if name in self._steerable and not choices.get("cue"):
                (likely,) = self._systems[name].likely_cues([post], _LIKELY_CUES)
                listed = "  ".join(f"{word} {100 * probability:.3g}%" for word, probability in likely)
                table.add_row("", "", Text(f"likely cues: {listed}", style="dim"))
        self._console.print(table, "")


def _with_cues(response: Response) -> Text:
    text = Text.assemble(*((step.text, "bold" if step.says_cue else "") for step in response.steps))
    return text.append(f"  [{' → '.join(response.cues)}]", style="yellow") if response.cues else text


def _lines() -> Iterator[str]:
    if typed := sys.stdin.isatty():
        with suppress(ImportError):  # Windows has none
            import_module("readline")  # gives `input` a history, and a Backspace that erases a wide character whole
    while True:
        try:
            line = input("> " if typed else "").removeprefix("\ufeff").strip()
            line.encode()  # some locales let bad bytes through as surrogates
        except EOFError:
            print(end="\n" if typed else "")
            return
        except UnicodeError:
            raise CuewordError("standard input is not UTF-8. Set the terminal's encoding to UTF-8") from None
        if line:
            yield line
