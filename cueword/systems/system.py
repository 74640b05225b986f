"""A loaded bundle: text in, text out."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from cueword.devices import choose_device
from cueword.errors import CuewordError
from cueword.search.beam import Hypothesis
from cueword.systems.bundle import open_bundle
from cueword.systems.decoding import load_responder
from cueword.text.tokenizer import Tokenizer
from cueword.text.vocabulary import EOS
from cueword.text.words import join_words

_CHARACTERS_PER_TOKEN = 20  # generous: what lies past this many could not be among the tokens that are read


@dataclass(frozen=True)
class Response:
    post: str
    response: str
    tokens: list[str]  # subwords; `@@` ends one whose word goes on
    cues: list[str]  # the cue words in the order they were chosen
    score: float
    alternatives: list["Response"] = field(default_factory=list)  # the next best, when more than one is asked for

    def __str__(self) -> str:
        return self.response


class System:
    def __init__(self, folder: str | PathLike[str], device: str = "auto") -> None:
        bundle = open_bundle(Path(folder))
        self._responder = load_responder(bundle, choose_device(device))
        self._vocabulary = self._responder.vocabulary
        codes = (bundle.folder / "codes.txt").read_text(encoding="utf-8")
        self._tokenize = Tokenizer(bundle.cleaning, bundle.folder / "segmenter", codes, self._vocabulary)
        self._characters_read = bundle.search.max_post_length * _CHARACTERS_PER_TOKEN

    def respond(self, posts: Iterable[str], beam: int | None = None, n_best: int = 1) -> list[Response]:
        """One response for each post, which depends on that post alone."""
        if isinstance(posts, str):
            raise CuewordError("respond takes a list of posts: write respond([post])")
        width = self._responder.settings.beam if beam is None else beam
        if width >= 1 and not 1 <= n_best <= width:
            raise CuewordError(f"n_best must be from 1 to the beam, {width}, not {n_best}")
        posts = list(posts)
        for index, post in enumerate(posts):
            if not isinstance(post, str):
                raise CuewordError(f"posts[{index}] must be a string, not {type(post).__name__}")
        answers = self._responder([self._tokenize(post[: self._characters_read]) for post in posts], width)
        ranked = [
            [self._describe(post, each) for each in found[:n_best]] for post, found in zip(posts, answers, strict=True)
        ]
        return [replace(best, alternatives=others) for best, *others in ranked]

    def _describe(self, post: str, hypothesis: Hypothesis) -> Response:
        vocabulary = self._vocabulary
        chosen = self._responder.model.cue_chain(hypothesis.ids, hypothesis.cues)
        tokens, cues = ([vocabulary.token(index) for index in ids if index != EOS] for ids in (hypothesis.ids, chosen))
        return Response(post, join_words(vocabulary.words(hypothesis.ids)), tokens, cues, hypothesis.score)
