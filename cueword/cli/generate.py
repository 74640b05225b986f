import io
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

import cueword
from cueword.cli import options
from cueword.core.errors import CuewordError

if TYPE_CHECKING:
    from cueword.systems.system import Response

_POSTS_AT_ONCE = 512
_BYTES_AT_ONCE = 2**20
# JSON allows these raw, but some readers end a line at them.
_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def generate(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(metavar="MODEL_DIR", help="A bundle, such as data/models/cwdsv_base.")],
    source: Annotated[Path | None, typer.Option("--input", help="A post a line; by default standard input.")] = None,
    encoding: Annotated[str, typer.Option(help="Of the input, such as gb18030; by default it is detected.")] = "",
    json_input: Annotated[
        bool, typer.Option("--json-input", help='Each line is {"context": […], "post": …}, as `cueword pairs` prints.')
    ] = False,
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
    plugins: options.Plugins = None,
) -> None:
    """Answer posts: one line out for each line in. A choice that is not given is the bundle's own."""
    from tqdm import tqdm

    from cueword.corpus.streams import Document, decoded_lines

    system, choices = cueword.load(model, device, plugins), options.given_choices(context)
    system.respond([], **choices)  # a bad choice is refused before any input is waited for
    name = str(source or "standard input")
    waiting: list[tuple[str, list[str]]] = []

    def answer_waiting() -> None:
        posts, contexts = [post for post, _ in waiting], [turns for _, turns in waiting]
        waiting.clear()
        responses = system.respond(posts, contexts=contexts, **choices) if posts else []
        sys.stdout.buffer.write("".join(f"{(_json if json else _plain)(each)}\n" for each in responses).encode())
        sys.stdout.buffer.flush()
        bar.update(len(posts))

    with tqdm(desc="responding", unit=" posts", delay=2, disable=True if sys.stdout.isatty() else None) as bar:
        stdin = io.BufferedReader(_StandardInput(answer_waiting), _BYTES_AT_ONCE)
        lines = Document(source, encoding).lines() if source else decoded_lines(stdin, name, encoding)
        try:
            for number, line in enumerate(lines, 1):
                waiting.append(_parse(line, f"{name}, line {number}") if json_input else (line, []))
                if len(waiting) == _POSTS_AT_ONCE:
                    answer_waiting()
        except CuewordError:
            answer_waiting()  # the lines before a bad one
            raise
        answer_waiting()


class _StandardInput(io.RawIOBase):
    """Acts before it waits for more, so that a program which awaits each answer gets it."""

    def __init__(self, before_reading: Callable[[], None]) -> None:
        self._before_reading = before_reading

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._before_reading()
        return cast(io.BufferedReader, sys.stdin.buffer).readinto1(buffer)


def _parse(line: str, where: str) -> tuple[str, list[str]]:
    try:
        record = json.loads(line)
    except ValueError, RecursionError:
        record = None
    match {"context": []} | record if isinstance(record, dict) else None:
        case {"post": str(post), "context": list(turns)} if all(isinstance(turn, str) for turn in turns):
            return post, turns
    raise CuewordError(f'{where}: must be JSON such as {{"context": ["an earlier turn"], "post": "the last turn"}}')


def _plain(response: Response) -> str:
    """A plug-in's response may hold a tab or a line end."""
    texts = (each.response.replace("\t", " ") for each in (response, *response.alternatives))
    return "\t".join(" ".join(text.splitlines()) for text in texts)


def _json(response: Response) -> str:
    record = {"post": response.post, **_fields(response)}
    if response.alternatives:
        record["alternatives"] = list(map(_fields, response.alternatives))
    line = json.dumps(record, ensure_ascii=False).translate(_LINE_ENDS)
    return line.encode(errors="backslashreplace").decode()  # JSON input may hold half a surrogate pair


def _fields(response: Response) -> dict[str, Any]:
    fields = {name: getattr(response, name) for name in ("response", "tokens", "cues", "score")}
    fields |= {} if response.retrieved is None else {"retrieved": response.retrieved}
    return fields if response.finished else fields | {"finished": False}
