"""A language model behind an OpenAI-compatible endpoint."""

import os
import re
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from cueword.core.endpoint import Endpoint, EndpointSettings, Reply
from cueword.core.errors import CuewordError, note
from cueword.core.registry import in_workspace
from cueword.core.settings import keys_of, read_params
from cueword.corpus.cleaning import UNCLEANED, prepare
from cueword.systems.bundle import Bundle
from cueword.systems.prompting import DrawSettings, PromptSettings, chat_messages
from cueword.systems.system import Request, Response, System

NAMED = "CUEWORD_ENDPOINTS"
PROMPT = (
    "You are one of two people in an everyday conversation. Reply to the last message as that person would, "
    "in its language, in one or two short sentences."
)


@dataclass(frozen=True)
class EndpointSystemSettings(EndpointSettings, PromptSettings, DrawSettings):
    prompt: str = PROMPT
    options: dict[str, Any] = field(default_factory=dict)
    cache: bool = True

    def __post_init__(self) -> None:
        if not (self.url and self.model):
            raise ValueError("set url and model")
        super().__post_init__()
        if misplaced := [key for key in keys_of(DrawSettings) if self.options.get(key) is not None]:
            raise ValueError(f"set {misplaced[0]} beside url, not in options, where it can only be null, to send none")


class EndpointSystem(System):
    Settings = EndpointSystemSettings
    batch_size = 100
    one_process = True  # which keeps the rate limit

    def __init__(self, bundle: Bundle, device: str = "auto") -> None:
        super().__init__(bundle, device)
        self._endpoint = _endpoint(_as_the_user_names_it(self.settings, bundle.folder), bundle.folder.name)
        self._cache = user_cache_path("cueword") / "endpoint.sqlite" if self.settings.cache else None
        self.context_turns = self.settings.context_turns

    @classmethod
    def check(cls, settings: EndpointSystemSettings, where: str) -> None:
        if not _read(_endpoint(settings, where).try_out())[0]:
            raise CuewordError(
                f"{where}: {settings.model} gave an empty answer to a trial. "
                "A model that reasons first needs more max_tokens in options"
            )

    def warm_up(self) -> None:
        self._endpoint.key()  # a missing one is told now; nothing is sent

    def generate(self, request: Request) -> list[Response]:
        settings = request.settings
        count = request.n_best if settings.samples else 1
        conversations = map(settings.turns, request.contexts, request.posts, strict=True)
        asked = [
            _request(settings, turns, seed) for turns in conversations for seed in settings.draw_seeds(turns, count)
        ]
        answers = self._endpoint.ask(asked, _read, self._cache)
        if empty := sum(not text for text, _ in answers):
            note(f"{settings.model} refused {empty} of {len(asked)} requests, or said nothing; the responses are empty")
        found = [Response("", text, finished=whole, columns={"finished": whole}) for text, whole in answers]
        return [replace(found[at], alternatives=found[at + 1 : at + count]) for at in range(0, len(found), count)]

    def _settings_with(self, choices: dict[str, Any], n_best: int, cue: str | None) -> Any:
        if fixed := choices.keys() & {"cache", *keys_of(EndpointSettings)} - {"options"}:
            raise CuewordError(f"{min(fixed)} is the bundle's own: change it in params.yaml")
        return super()._settings_with(choices, n_best, cue)


def _as_the_user_names_it(settings: EndpointSystemSettings, folder: Path) -> EndpointSystemSettings:
    """A bundle may be a stranger's, so it decides neither where text goes nor which variable is sent as the key."""
    named = [each.rpartition("@")[::2] for each in os.environ.get(NAMED, "").split()]
    systems = read_params().get("systems") if in_workspace() else None
    for entry in systems.values() if isinstance(systems, dict) else ():
        if isinstance(entry, dict) and entry.get("type") == "endpoint":
            named.append((str(entry.get("key_variable", "")), str(entry.get("url"))))
    variables = [variable for variable, url in named if url.rstrip("/") == settings.url.rstrip("/")]
    if not variables:
        entry = shlex.quote(f"YOUR_KEY_VARIABLE@{settings.url}" if settings.key_variable else settings.url)
        raise CuewordError(
            f"{folder} would send each post to {settings.url}, which you have not named. "
            f"If you trust that address, set {NAMED}={entry}"
        )
    try:
        return settings if settings.key_variable in variables else replace(settings, key_variable=variables[0])
    except ValueError as error:
        raise CuewordError(f"{NAMED}: {error}") from None


def _endpoint(settings: EndpointSystemSettings, where: str) -> Endpoint:
    """Each request carries the options, since it may leave one out."""
    return Endpoint(replace(settings, options={}), where, _request(settings, ["It has rained all week."], 1))


def _request(settings: EndpointSystemSettings, turns: list[str], seed: int) -> dict[str, Any]:
    asked: dict[str, Any] = {"messages": chat_messages(settings.prompt, turns), "temperature": 0, "max_tokens": 256}
    if settings.samples:
        asked |= {"temperature": settings.temperature, "seed": seed}
        asked |= {"top_p": settings.top_p} if settings.top_p < 1 else {}
    return {key: value for key, value in (asked | settings.options).items() if value is not None}


def _read(reply: Reply) -> tuple[str, bool]:
    """One line, without the model's reasoning, or codes that a terminal would obey."""
    return prepare(re.sub(r"(?s)\A\s*<think>.*?(</think>|\Z)", "", reply.text), UNCLEANED), reply.finished
