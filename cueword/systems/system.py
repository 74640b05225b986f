"""A loaded bundle: text in, text out."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from cueword.core.devices import choose_device
from cueword.core.errors import CuewordError
from cueword.core.settings import validate
from cueword.search.harvest import Hypothesis
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.systems.bundle import open_bundle
from cueword.systems.decoding import load_responder
from cueword.systems.responses import response_row
from cueword.text.tokenizer import Tokenizer
from cueword.text.vocabulary import EOS

_CHARACTERS_PER_TOKEN = 20  # generous: what lies past this many could not be among the tokens that are read


@dataclass(frozen=True)
class Step:
    text: str  # this token's part of the response
    cue: str | None  # the cue in force
    says_cue: bool
    vocabulary_size: int  # how many tokens it was chosen among


@dataclass(frozen=True)
class Response:
    post: str
    response: str
    tokens: list[str]  # subwords; `@@` ends one whose word goes on
    cues: list[str]  # the cue words in the order they were chosen
    score: float
    finished: bool = True  # false if it was cut at the length limit, or at a dead end
    steps: list[Step] = field(default_factory=list, repr=False)  # one for each token
    alternatives: list["Response"] = field(default_factory=list)  # the next best, when more than one is asked for

    def __str__(self) -> str:
        return self.response


class System:
    def __init__(self, folder: str | PathLike[str], device: str = "auto") -> None:
        bundle = open_bundle(Path(folder))
        self._default = load_responder(bundle, choose_device(device))
        self._vocabulary = self._default.vocabulary
        codes = (bundle.folder / "codes.txt").read_text(encoding="utf-8")
        self._tokenize = Tokenizer(bundle.cleaning, bundle.folder / "segmenter", codes, self._vocabulary)
        self._responder = lru_cache(maxsize=8)(self._make_responder)
        self.settings = bundle.search
        self.steerable = self._default.steerable  # it takes `cue`
        self.vocabulary_size = len(self._vocabulary)

    def respond(
        self, posts: Iterable[str], beam: int | None = None, n_best: int = 1, cue: str | None = None, **choices: Any
    ) -> list[Response]:
        """One response for each post, which depends on that post alone. `choices` override `settings`."""
        settings = self._settings_with(choices | ({} if beam is None else {"beam": beam}), cue)
        if not isinstance(n_best, int) or not 1 <= n_best <= settings.beam:
            raise CuewordError(f"n_best must be from 1 to the beam, {settings.beam}, not {n_best!r}")
        responder, posts = self._responder(settings, cue), _listed(posts)
        answers = responder(self._ids(posts, settings), samples=n_best)
        return [self._best(post, found, n_best, settings) for post, found in zip(posts, answers, strict=True)]

    def likely_cues(self, posts: Iterable[str], count: int = 10) -> list[list[tuple[str, float]]]:
        """For each post, the likeliest words to be CWDSV's first cue, with their probabilities after any discount."""
        self._require_steering("a list of likely cues")
        if count < 1:
            raise CuewordError(f"count must be 1 or more, not {count}")
        found = self._default.first_cues(self._ids(_listed(posts), self.settings), count)
        return [[(self._vocabulary.texts[cue].strip(), chance) for cue, chance in cues] for cues in found]

    def _require_steering(self, asked: str) -> None:
        if not self.steerable:
            raise CuewordError(f"{asked} needs a CWDSV system: no other kind is bound to say its cues")

    def _settings_with(self, choices: dict[str, Any], cue: object) -> SearchSettings:
        if cue is not None:
            self._require_steering("a cue")
            if not isinstance(cue, str):
                raise CuewordError(f"a cue must be a string, not {type(cue).__name__}")
            if choices.get("distinct_openings"):
                raise CuewordError("give a cue or distinct_openings, not both: the cue is often the only first cue")
            choices = choices | {"distinct_openings": False}
        if not choices:
            return self.settings
        asked = validate(asdict(self.settings) | choices, SearchSettings, "search")
        if asked.samples and not self.settings.samples and "distinct_openings" not in choices:
            asked = replace(asked, distinct_openings=False)  # whoever asks for draws means the opening to be drawn too
        # A caller adds to a bundle's banned words, so that no request to a server can lift them.
        return replace(asked, banned_words=tuple(dict.fromkeys(self.settings.banned_words + asked.banned_words)))

    def _make_responder(self, settings: SearchSettings, cue: str | None) -> Responder:
        forced = () if cue is None else self._tokenize.exactly(cue)
        default = self._default
        return Responder(default.model, self._vocabulary, settings, default.reverse, forced, default.usual_openings)

    def _ids(self, posts: list[str], settings: SearchSettings) -> list[list[int]]:
        return [self._tokenize(post[: settings.max_post_length * _CHARACTERS_PER_TOKEN]) for post in posts]

    def _best(self, post: str, found: list[Hypothesis], count: int, settings: SearchSettings) -> Response:
        """Other tokens may spell the same text, which is no other response. It is another sample, though."""
        kept: list[Response] = []
        for hypothesis in found:
            response = self._describe(post, hypothesis)
            if settings.samples or all(response.response != each.response for each in kept):
                kept.append(response)
            if len(kept) == count:
                break
        return replace(kept[0], alternatives=kept[1:])

    def _describe(self, post: str, hypothesis: Hypothesis) -> Response:
        vocabulary, row = self._vocabulary, response_row(hypothesis, self._vocabulary)
        chosen = self._default.model.cue_chain(hypothesis.ids, hypothesis.cues)
        tokens, cues = ([vocabulary.token(index) for index in ids if index != EOS] for ids in (hypothesis.ids, chosen))
        in_force = hypothesis.cues or [EOS] * len(tokens)
        steps = [
            Step(span, None if cue == EOS else vocabulary.token(cue), token == cue, size)
            for span, token, cue, size in zip(row["spans"], row["ids"], in_force, row["vocabulary_sizes"], strict=False)
        ]
        return Response(post, row["response"], tokens, cues, hypothesis.score, hypothesis.finished, steps)


def _listed(posts: Iterable[str]) -> list[str]:
    if isinstance(posts, str):
        raise CuewordError("give a list of posts: write respond([post])")
    posts = list(posts)
    for index, post in enumerate(posts):
        if not isinstance(post, str):
            raise CuewordError(f"posts[{index}] must be a string, not {type(post).__name__}")
    return posts
