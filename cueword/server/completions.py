"""OpenAI's chat completions: a chat as a question for one system, and its answer as a completion."""

import json
import secrets
import time
from itertools import groupby
from typing import Annotated, Any, Literal

from fastapi import Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from cueword.core.errors import CuewordError
from cueword.server.facts import choices_of
from cueword.server.messages import MAX_BEAM, MAX_POST_CHARACTERS, MAX_TURNS, Question, Word
from cueword.server.refusals import RefusalError
from cueword.systems.system import System

REPLIES: dict[int | str, dict[str, Any]] = {"4XX": {"description": '{"error": {"message", "type", "code"}}'}}
_COLDEST = 0.01  # the lowest temperature that search takes


def _text(content: object) -> object:
    """Content is a text, a list of parts, or null beside a call of a tool."""
    if not isinstance(content, list):
        return "" if content is None else content
    if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in content):
        raise CuewordError("messages: these systems read only text, and no images, sound or files")
    return "\n".join(part["text"] for part in content)


def _listed(stop: object) -> object:
    return [stop] if isinstance(stop, str) else stop


class Message(BaseModel):
    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    content: Annotated[str, Field(min_length=0), BeforeValidator(_text)] = ""  # a length check refuses surrogates


class TextFormat(BaseModel):
    type: Literal["text"]


class Chat(BaseModel):
    """Front ends send the same keys to every model, so other keys, and choices that a system lacks, are ignored."""

    model_config = ConfigDict(
        allow_inf_nan=False,
        json_schema_extra={"examples": [{"model": "s2sa", "messages": [{"role": "user", "content": "今天下雨了"}]}]},
    )

    model: str = Field(max_length=255)
    messages: list[Message]
    stream: bool | None = None
    n: int | None = Field(None, ge=1, le=MAX_BEAM)
    temperature: float | None = Field(None, ge=0, le=2, description="Above 0 it samples. 0 is as the bundle has it.")
    top_p: float | None = Field(None, gt=0, le=1)
    seed: int | None = Field(None, description="Without one, each request that samples draws anew.")
    stop: Annotated[list[Word] | None, Field(max_length=16), BeforeValidator(_listed)] = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    # To ignore these would give a program text where it counts on JSON or a call.
    response_format: TextFormat | None = None
    tool_choice: Literal["none", "auto"] | None = None

    def question(self, system: System) -> Question:
        *context, post = self._turns()
        has = choices_of(system)
        choices = {key: value for key, value in self._choices().items() if key in has}
        if (n := self.n or 1) > getattr(system.settings, "beam", n):
            choices["beam"] = n
        return Question(posts=[post], contexts=[context], n_best=n, **choices)

    def draws_anew(self, system: System) -> bool:
        """So that a front end's "regenerate" gives another response."""
        return self._samples and self.seed is None and "seed" in choices_of(system)

    def reply(self, answer: dict[str, Any]) -> Response:
        head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": self.model}
        endings = list(enumerate(map(self._ended, [answer, *answer["alternatives"]])))
        if not self.stream:
            choices = [
                {"index": index, "message": {"role": "assistant", "content": text}, "finish_reason": reason}
                for index, (text, reason) in endings
            ]
            return JSONResponse(head | {"object": "chat.completion", "choices": choices})
        # A search knows its first word only when it has ended, so each response is one chunk.
        deltas = [
            {"index": index, "delta": delta, "finish_reason": ending}
            for index, (text, reason) in endings
            for delta, ending in [({"role": "assistant", "content": text}, None), ({}, reason)]
        ]
        events = [json.dumps(head | {"object": "chat.completion.chunk", "choices": [each]}) for each in deltas]
        return Response("".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]), media_type="text/event-stream")

    def _turns(self) -> list[str]:
        """The latest that fit the limits, or every long chat would end in a refusal. Speakers take turns."""
        said = [message for message in self.messages if message.role in ("user", "assistant")]
        if not said or said[-1].role != "user" or not said[-1].content.strip():
            raise CuewordError("messages: the last must be the user's, and hold some text")
        if (length := len(said[-1].content)) > MAX_POST_CHARACTERS:
            reason = f"messages: the last has {length:,} characters, and a post may have {MAX_POST_CHARACTERS:,}"
            raise RefusalError(400, reason, "context_length_exceeded")
        runs = groupby((message for message in said if message.content.strip()), lambda message: message.role)
        turns = ["\n".join(message.content for message in run) for _, run in runs]
        return [turn[-MAX_POST_CHARACTERS:] for turn in turns[-MAX_TURNS - 1 :]]

    @property
    def _samples(self) -> bool:
        return self.top_p not in (None, 1) if self.temperature is None else self.temperature > 0

    def _choices(self) -> dict[str, Any]:
        seed = {"seed": self.seed and self.seed % 2**32}
        temperature = self.temperature and max(self.temperature, _COLDEST)
        return seed | {"sampling": True, "temperature": temperature, "top_p": self.top_p} if self._samples else seed

    def _ended(self, candidate: dict[str, Any]) -> tuple[str, str]:
        """Its text within `max_tokens` and before any `stop`, and why it ends there."""
        text, reason = candidate["response"], "stop" if candidate["finished"] else "length"
        if (most := self.max_completion_tokens or self.max_tokens) and len(candidate["steps"]) > most:
            text, reason = "".join(step["text"] for step in candidate["steps"][:most]), "length"
        stops = [text.index(stop) for stop in self.stop or [] if stop and stop in text]
        return (text[: min(stops)], "stop") if stops else (text, reason)
