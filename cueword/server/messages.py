"""What clients send and get. The limits stand in these schemas, so the OpenAPI page states them."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from cueword.search.settings import SearchSettings
from cueword.systems.system import Response, Step

MAX_BODY_BYTES = 2**20
MAX_POSTS = 64
MAX_POST_CHARACTERS = 2000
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


class Question(Choices):
    """What is left out, or null, is as each bundle has it."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"posts": ["今天下雨了"]}]})

    posts: list[Post] = Field(max_length=MAX_POSTS)
    systems: list[Annotated[str, Field(max_length=255)]] | None = Field(
        None, min_length=1, description="By default all, or all CWDSV systems if there is a cue."
    )
    likely_cues: int = Field(0, ge=0, le=50, description="How many likely first cues CWDSV lists for each post.")


@dataclass(frozen=True)
class LikelyCue:
    word: str
    probability: float


class Candidate(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    response: str
    tokens: list[str] = Field(description="Subwords; `@@` ends one whose word goes on.")
    cues: list[str] = Field(description="The cue words in the order they were chosen.")
    score: float
    finished: bool = Field(description="False if it was cut at the length limit, or at a dead end.")
    steps: list[Step] = Field(description="For each token: its text, the cue in force, and the vocabulary's size.")


class Answer(Candidate):
    post: str
    alternatives: list[Candidate] = Field(description="The next best, if `n_best` is above 1.")
    likely_cues: list[LikelyCue] = Field([], description="Each can be sent as `cue`.")

    @classmethod
    def of(cls, response: Response, likely: list[tuple[str, float]]) -> Self:
        answer = cls.model_validate(response)
        answer.likely_cues = [LikelyCue(*cue) for cue in likely]
        return answer


class Answers(BaseModel):
    responses: dict[str, list[Answer]] = Field(description="For each system, an answer to each post, in order.")


class SystemFacts(BaseModel):
    name: str
    steerable: bool = Field(description="Whether it is CWDSV, and so takes a cue.")
    vocabulary_size: int
    defaults: SearchSettings


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    queued_posts: int
    max_queued_posts: int


class Refusal(BaseModel):
    detail: str = Field(description="The cause and, where there is one, the remedy.")
