"""What clients send and get. The limits stand in these schemas, so the OpenAPI page states them."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from cueword.core.errors import CuewordError
from cueword.corpus.cleaning import prepare
from cueword.systems.system import Response, Step, System

MAX_BODY_BYTES = 2**20
MAX_POSTS = 64
MAX_POST_CHARACTERS = 2000
MAX_TURNS = 32
MAX_BEAM = 50

Post = Annotated[str, Field(max_length=MAX_POST_CHARACTERS)]
Word = Annotated[str, Field(max_length=100)]


class Choices(BaseModel):
    """The arguments of `System.respond`, which judges whether a system can honour them."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    beam: int | None = Field(None, ge=1, le=MAX_BEAM)
    n_best: int = Field(1, ge=1, le=MAX_BEAM, description="Responses for each post, at most the beam.")
    cue: Word | None = Field(None, description="A word that the response must contain. CWDSV only.")
    distinct_openings: bool | None = Field(None, description="Give each of the n best its own first cue or token.")
    min_length: int | None = Field(None, description="In tokens.")
    banned_words: list[Word] | None = Field(None, max_length=1000, description="Added to the bundle's own.")
    sampling: bool | None = Field(None, description="Sample instead of searching.")
    top_k: int | None = Field(None, description="0 is off.")
    top_p: float | None = Field(None, description="1 is off.")
    temperature: float | None = None
    seed: int | None = None

    def given(self) -> dict[str, Any]:
        return self.model_dump(include=set(Choices.model_fields), exclude_none=True)


class Question(Choices):
    """What is left out, or null, is as each bundle has it."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"posts": ["今天下雨了"]}]})

    posts: list[Post] = Field(max_length=MAX_POSTS)
    contexts: list[Annotated[list[Post], Field(max_length=MAX_TURNS)]] | None = Field(
        None, max_length=MAX_POSTS, description="For each post, the turns before it, oldest first."
    )
    systems: list[Annotated[str, Field(max_length=255)]] | None = Field(
        None, min_length=1, description="By default all that have the choices given, such as a cue."
    )
    likely_cues: int = Field(0, ge=0, le=50, description="How many likely first cues CWDSV lists for each post.")

    @model_validator(mode="after")
    def _has_a_context_for_each_post(self) -> Self:
        if self.contexts is not None and len(self.contexts) != len(self.posts):
            raise CuewordError(f"contexts: must hold a list of turns for each of the {len(self.posts)} posts")
        return self


@dataclass(frozen=True)
class LikelyCue:
    word: str
    probability: float


class Candidate(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    response: str
    tokens: list[str] = Field(description="Subwords; `@@` ends one whose word goes on.")
    cues: list[str] = Field(description="The cue words in the order they were chosen.")
    score: float | None = Field(description="Null if the system gives none.")
    finished: bool = Field(description="False if it was cut at the length limit, or at a dead end.")
    retrieved: bool | None = Field(None, description="Whether a person wrote it, in the corpus. Null if unsaid.")
    steps: list[Step] = Field(description="For each token: its text, the cue in force, and the vocabulary's size.")


class Answer(Candidate):
    post: str
    alternatives: list[Candidate] = Field(description="The next best, if `n_best` is above 1.")
    likely_cues: list[LikelyCue] = Field([], description="Each can be sent as `cue`.")
    post_read: Literal["all", "end", "nothing"] = Field(
        "all", description="Only the end is read of a post that is too long, and nothing if cleaning empties it."
    )

    @classmethod
    def of(cls, system: System, response: Response, likely: list[tuple[str, float]]) -> Self:
        answer = cls.model_validate(response)
        answer.likely_cues = [LikelyCue(*cue) for cue in likely]
        if not prepare(response.post, system.bundle.cleaning):
            answer.post_read = "nothing"
        elif system.cuts(response.post):
            answer.post_read = "end"
        return answer


class Answers(BaseModel):
    responses: dict[str, list[Answer]] = Field(description="For each system, an answer to each post, in order.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    queued_posts: int
    max_queued_posts: int


class Refusal(BaseModel):
    detail: str = Field(description="The cause and, where there is one, the remedy.")
