import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cueword.cli import options
from cueword.core.errors import CuewordError, note
from cueword.core.settings import keys_of

if TYPE_CHECKING:
    from cueword.systems.system import Response, System

_HELP = (
    "Type a post. /cue WORD has CWDSV answer the last post again, saying WORD. "
    "/new starts a new conversation. /quit or Ctrl-D ends."
)
_COMMAND = re.compile(r"/([a-z]+)(?:\s+(.*))?")  # not every slash: a repost begins with //@
_LIKELY_CUES = 4


def chat(
    context: typer.Context,
    models: options.Bundles,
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
    plugins: options.Plugins = None,
) -> None:
    """Talk with systems side by side. /cue WORD makes CWDSV answer again, saying WORD; /new starts anew."""
    from cueword.systems.loading import load_systems

    Chat(load_systems(models, device, plugins), options.given_choices(context)).run()


class Chat:
    """Each system has a conversation of its own: the posts typed, and its best response to each."""

    def __init__(self, systems: Mapping[str, System], choices: Mapping[str, Any]) -> None:
        """`choices` are arguments of `System.respond`. A cue leaves the other systems free."""
        self._systems, self._choices = _able(systems, choices), choices
        self._steerable = [name for name, system in self._systems.items() if system.steerable]
        self._console = Console(markup=False, emoji=False, highlight=False)
        self._exchanges: list[tuple[str, dict[str, str]]] = []  # a post, and the responses by system
        for name in self._systems:
            self._respond(name, [], choices)  # refuse a bad option now, not at every post

    def run(self) -> None:
        if sys.stdin.isatty():
            self._console.print(_HELP, style="dim")
        for line in _lines():
            match command.groups() if (command := _COMMAND.fullmatch(line)) else None:
                case None:
                    self._exchanges.append((line, {}))
                    self._answer(list(self._systems), self._choices)
                case ("quit", _):
                    return
                case ("new", None):
                    self._exchanges.clear()
                    self._console.print("This is a new conversation.", style="dim")
                case ("cue", str(word)):
                    self._steer(word)
                case _:
                    self._console.print(_HELP)

    def _steer(self, word: str) -> None:
        if not self._steerable:
            self._console.print("Only CWDSV takes a cue, and none of these systems is CWDSV.")
        elif not self._exchanges:
            self._console.print("Type a post first.")
        else:
            self._answer(self._steerable, {**self._choices, "cue": word, "distinct_openings": False})

    def _answer(self, names: list[str], choices: Mapping[str, Any]) -> None:
        """Show these systems' responses to the last post."""
        *earlier, (post, responses) = self._exchanges
        table = Table.grid(padding=(0, 2))
        table.add_column(style="cyan", overflow="fold")
        table.add_column(style="dim", justify="right", no_wrap=True)
        table.add_column(overflow="fold")
        for name in names:
            # An empty response keeps its place, or the speakers of all the turns before it would change sides.
            contexts = [[turn for typed, said in earlier if name in said for turn in (typed, said[name])]]
            try:
                (best,) = self._respond(name, [post], {**choices, "contexts": contexts})
            except CuewordError as error:  # another system may know the word
                self._console.print(str(error), style="red")
                continue
            responses[name] = best.response
            for each in (best, *best.alternatives):
                score = "" if each.score is None else f"{each.score:.2f}"
                table.add_row(name if each is best else "", score, _with_cues(each))
            if name in self._steerable and not choices.get("cue"):
                (likely,) = self._systems[name].likely_cues([post], _LIKELY_CUES, contexts=contexts)
                listed = "  ".join(f"{word} {100 * probability:.3g}%" for word, probability in likely)
                table.add_row("", "", Text(f"likely cues: {listed}", style="dim"))
        self._console.print(table, "")

    def _respond(self, name: str, posts: list[str], choices: Mapping[str, Any]) -> list[Response]:
        if self._steerable and name not in self._steerable:
            choices = {key: value for key, value in choices.items() if key != "cue"}
        try:
            return self._systems[name].respond(posts, **choices)
        except CuewordError as error:
            raise CuewordError(f"{name}: {error}") from None


def _able(systems: Mapping[str, System], choices: Mapping[str, Any]) -> Mapping[str, System]:
    """Those that have a setting for each choice, as in the server. If none has, the first will give the reason."""
    needed = choices.keys() - {"beam", "n_best", "cue"}
    lacking = {name: keys for name, system in systems.items() if (keys := needed - {*keys_of(system.Settings)})}
    if len(lacking) == len(systems):
        return systems
    for name, keys in lacking.items():
        note(f"{name} is left out, since it cannot honour {min(keys)}")
    return {name: system for name, system in systems.items() if name not in lacking}


def _with_cues(response: Response) -> Text:
    pieces = [(step.text, "bold" if step.says_cue else "") for step in response.steps]
    text = Text.assemble(*pieces) if pieces else Text(response.response)
    if response.retrieved:
        text.append("  (from the corpus)", style="dim")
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
