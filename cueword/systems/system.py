"""A system is whatever responds: posts with their contexts in, responses out, all as text."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from cueword.core.errors import CuewordError
from cueword.core.settings import keys_of, validate
from cueword.corpus.cleaning import prepare
from cueword.search.pausing import pausing
from cueword.systems.bundle import Bundle

if TYPE_CHECKING:
    from cueword.corpus.turns import Example

Contexts = Iterable[Sequence[str]]


@dataclass(frozen=True)
class Step:
    text: str  # this token's part of the response
    cue: str | None = None  # the cue in force
    says_cue: bool = False
    vocabulary_size: int | None = None  # how many tokens it was chosen among


@dataclass(frozen=True)
class Response:
    post: str
    response: str
    tokens: list[str] = field(default_factory=list)  # subwords; `@@` ends one whose word goes on
    cues: list[str] = field(default_factory=list)  # the cue words in the order they were chosen
    score: float | None = None
    finished: bool = True  # false if it was cut at the length limit, or at a dead end
    steps: list[Step] = field(default_factory=list, repr=False)  # one for each token
    alternatives: list[Response] = field(default_factory=list)  # the next best, when more than one is asked for
    columns: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)  # for the table of responses
    retrieved: bool | None = None  # it is a person's reply from the corpus; None from a system that never gives one

    def __str__(self) -> str:
        return self.response


@dataclass(frozen=True)
class Request:
    """What `generate` is asked. Texts come cleaned, as the training examples were."""

    posts: list[str]
    contexts: list[list[str]]  # for each post, the turns before it, oldest first
    settings: Any  # the system's own, with the caller's choices in them
    n_best: int = 1
    cue: str | None = None  # only a steerable system is given one


@dataclass(frozen=True)
class NoSettings:
    pass


class System(ABC):
    """Define `generate`. Its settings, its files and the rest are optional."""

    Settings: ClassVar[type] = NoSettings  # a dataclass of the keys on its line of params.yaml
    has_model: ClassVar[bool] = False  # its line names a `model`, which is trained and put in its bundle
    batch_size: ClassVar[int] = 8  # posts given to `generate` at once. A server's other requests wait meanwhile
    one_process: ClassVar[bool] = False  # the `decode` stage does not share its posts among local workers
    steerable = False  # it takes `cue`, and has `likely_cues`
    vocabulary_size: int | None = None
    context_turns: int | None = None  # how many earlier turns it reads; None if it does not say

    def __init__(self, bundle: Bundle, device: str = "auto") -> None:
        self.bundle, self.device = bundle, device
        self.folder = bundle.folder.resolve()
        self.settings: Any = bundle.settings_as(self.Settings)

    @classmethod  # noqa: B027
    def check(cls, settings: Any, where: str) -> None:
        """Fetch or try what it will need, before any stage works. `where` is its key in params.yaml."""

    @classmethod  # noqa: B027  most systems need no files
    def prepare(cls, examples: Iterator[Example], folder: Path, settings: Any) -> None:
        """Write what it needs of the training examples into `folder`, which becomes `self.folder`."""

    @classmethod
    def write_files(cls, data: Path, folder: Path, settings: Any) -> None:
        """`prepare`, unless it needs more of a workspace's data/ than the training examples."""
        from cueword.corpus.turns import read_examples

        cls.prepare(read_examples(data / "pairs", "train"), folder, settings)

    @abstractmethod
    def generate(self, request: Request) -> Iterable[str | Response]:
        """A response to each post, in order."""

    def warm_up(self) -> None:  # noqa: B027
        """Load whatever would make the first response slow."""

    def cuts(self, post: str) -> bool:
        """Whether the post is too long for it to read whole."""
        return False

    @classmethod
    def has_beams(cls) -> bool:
        return "beam" in keys_of(cls.Settings)

    @classmethod
    def searches_beams(cls, settings: Any) -> bool:
        """Whether the pipeline runs it at each of `beams`. One that samples is run once."""
        return cls.has_beams() and getattr(settings, "samples", False) is not True

    def respond(
        self,
        posts: Iterable[str],
        beam: int | None = None,
        n_best: int = 1,
        cue: str | None = None,
        *,
        contexts: Contexts | None = None,
        **choices: Any,
    ) -> list[Response]:
        """One response for each post, which depends on that post and its context alone.

        `choices` override `settings`. A system without beams ignores `beam`.
        """
        if beam is not None and self.has_beams():
            choices["beam"] = beam
        settings = self._settings_with(choices, n_best, cue)
        responses: list[Response] = []
        for given, cleaned, turns in self._batches(posts, contexts):
            found = self._checked(self.generate(Request(cleaned, turns, settings, n_best, cue)), len(given))
            responses += (_answering(post, each, n_best) for post, each in zip(given, found, strict=True))
        return responses

    def likely_cues(
        self, posts: Iterable[str], count: int = 10, *, contexts: Contexts | None = None
    ) -> list[list[tuple[str, float]]]:
        """For each post, the likeliest words to be its first cue, with their probabilities after any discount."""
        raise _not_steerable("a list of likely cues")

    def _settings_with(self, choices: dict[str, Any], n_best: int, cue: str | None) -> Any:
        if cue is not None and not self.steerable:
            raise _not_steerable("a cue")
        if not isinstance(cue, str | None):
            raise CuewordError(f"a cue must be a string, not {type(cue).__name__}")
        known, name = keys_of(self.Settings), type(self).__name__
        if not self.has_model and (unknown := [key for key in choices if key not in known]):
            raise CuewordError(f"{name} cannot honour {unknown[0]}. Its settings are: {', '.join(known) or 'none'}")
        settings = validate(asdict(self.settings) | choices, self.Settings, "search") if choices else self.settings
        most = settings.beam if self.has_beams() else n_best
        if not isinstance(n_best, int) or not 1 <= n_best <= most:
            limit = f"from 1 to the beam, {most}" if self.has_beams() else "1 or more"
            raise CuewordError(f"n_best must be {limit}, not {n_best!r}")
        return settings

    def _batches(
        self, posts: Iterable[str], contexts: Contexts | None
    ) -> Iterator[tuple[list[str], list[str], list[list[str]]]]:
        """Posts as given, the same cleaned, and their cleaned contexts."""
        posts = _texts(posts, "posts", "give a list of posts: write respond([post])")
        remedy = "contexts must hold a list of turns for each post: write contexts=[[turn, …]]"
        if isinstance(contexts, str) or not isinstance(contexts, Iterable | None):
            raise CuewordError(remedy)
        turns = [()] * len(posts) if contexts is None else contexts
        listed = [_texts(each, f"contexts[{index}]", remedy) for index, each in enumerate(turns)]
        if len(listed) != len(posts):
            raise CuewordError(f"there are {len(posts)} posts and {len(listed)} contexts. Give [] for a post with none")
        for start in pausing(range(0, len(posts), self.batch_size)):
            rows = slice(start, start + self.batch_size)
            yield posts[rows], self._cleaned(posts[rows]), [*map(self._cleaned, listed[rows])]

    def _cleaned(self, texts: list[str]) -> list[str]:
        return [prepare(text, self.bundle.cleaning) for text in pausing(texts)]

    def _checked(self, given: object, count: int) -> list[str | Response]:
        must = f"{type(self).__name__}.generate must give a string or a Response for each post"
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise CuewordError(f"{must}, in a list, not one {type(given).__name__}")
        if len(found := list(given)) != count:
            raise CuewordError(f"{must}, and gave {len(found)} for {count}")
        for each in found:
            if not isinstance(text := each.response if isinstance(each, Response) else each, str):
                raise CuewordError(f"{must}, not {type(text).__name__}")
        return found


def _answering(post: str, found: str | Response, n_best: int) -> Response:
    if isinstance(found, str):
        return Response(post, found)
    others = [replace(each, post=post) for each in found.alternatives[: n_best - 1]]
    return replace(found, post=post, alternatives=others)


def _not_steerable(asked: str) -> CuewordError:
    return CuewordError(f"{asked} needs a CWDSV system: no other kind is bound to say its cues")


def _texts(texts: object, name: str, remedy: str) -> list[str]:
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        raise CuewordError(remedy)
    for index, text in enumerate(listed := list(texts)):
        if not isinstance(text, str):
            raise CuewordError(f"{name}[{index}] must be a string, not {type(text).__name__}")
    return listed
