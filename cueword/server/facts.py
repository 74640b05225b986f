"""What each system says of itself. The page, and the choices that a chat passes on, follow from this alone."""

from dataclasses import asdict
from functools import cache
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from cueword.core.settings import keys_of
from cueword.search.settings import SearchSettings
from cueword.server.messages import Choices
from cueword.systems.description import describe
from cueword.systems.system import System
from cueword.text.vocabulary import Vocabulary

_COMMONEST = 100


class SystemFacts(BaseModel):
    name: str
    description: str
    steerable: bool = Field(description="Whether it is CWDSV, and so takes a cue.")
    vocabulary_size: int | None
    defaults: dict[str, Any] = Field(description="Its search settings.")
    choices: list[str] = Field(description="The keys of /respond that it can honour.")
    context_turns: int | None = Field(description="How many earlier turns it reads; null if it does not say.")
    language: Literal["zh", "en", "other"] | None = Field(description="Of its vocabulary; null if it has none.")
    remote: bool = Field(description="Whether it sends each post to an endpoint, which may charge for it.")
    loaded_at: int = Field(description="When the server started, in seconds since 1970.")

    @classmethod
    def of(cls, name: str, system: System, loaded_at: int) -> Self:
        vocabulary = getattr(system, "vocabulary", None)
        return cls(
            name=name,
            description=describe(system.bundle),
            steerable=system.steerable,
            vocabulary_size=system.vocabulary_size,
            # A plug-in's own keys may be private, such as a service's address or password.
            defaults={key: value for key, value in asdict(system.settings).items() if key in keys_of(SearchSettings)},
            choices=choices_of(system),
            context_turns=system.context_turns,
            language=_language(vocabulary) if isinstance(vocabulary, Vocabulary) else None,
            remote=system.bundle.type == "endpoint",
            loaded_at=loaded_at,
        )


def choices_of(system: System) -> list[str]:
    has = set(keys_of(system.Settings))
    if has & {"beam", "sampling", "temperature"} or system.bundle.type == "retrieval":  # these have runners-up
        has.add("n_best")
    if system.steerable:
        has.add("cue")
    return [key for key in Choices.model_fields if key in has]


@cache
def _language(vocabulary: Vocabulary) -> Literal["zh", "en", "other"]:
    """A bundle does not record it, but the commonest tokens, which come first, give it away."""
    common = [text.strip().lower() for text in vocabulary.texts[:_COMMONEST]]
    if {"the", "you"} <= set(common):
        return "en"
    return "zh" if {"的", "我", "你"} & set(common) and "の" not in common else "other"
