"""The system that searches a trained model."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, ClassVar

from safetensors.torch import load_file

from cueword.core.devices import choose_device
from cueword.core.errors import CuewordError
from cueword.models.storage import load_model
from cueword.search.hypotheses import Hypothesis
from cueword.search.pausing import pausing
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.systems.bundle import CODES, MODEL, OPENINGS, REVERSE, SEGMENTER, Bundle
from cueword.systems.system import Contexts, Request, Response, Step, System
from cueword.text.tokenizer import Tokenizer
from cueword.text.vocabulary import EOS, Vocabulary

_CHARACTERS_PER_TOKEN = 20  # generous: what lies before this many could not be among the tokens that are read


class TrainedSystem(System):
    Settings: ClassVar[type] = SearchSettings
    has_model = True
    batch_size = 512  # search cuts its own batches, and pauses at each step

    def __init__(self, bundle: Bundle, device: str = "auto") -> None:
        super().__init__(bundle, device)
        folder, chosen = bundle.folder, choose_device(device)
        self.model, self.vocabulary = load_model(folder / MODEL, chosen), Vocabulary.read(folder)
        self.reverse = load_model(folder / REVERSE, chosen) if bundle.has(REVERSE) else None
        self.reranks = self.reverse is not None  # so the model's likelihood is not the system's
        self._openings = load_file(folder / OPENINGS)["usual"].to(chosen) if bundle.has(OPENINGS) else None
        codes = (folder / CODES).read_text(encoding="utf-8")
        self.tokenizer = Tokenizer(bundle.cleaning, folder / SEGMENTER, codes, self.vocabulary, bundle.old_spacing)
        self.steerable, self.vocabulary_size = self.model.says_cues, len(self.vocabulary)
        self.context_turns = self.model.context_turns
        self.responder = lru_cache(maxsize=4)(self._make_responder)

    def warm_up(self) -> None:
        self.tokenizer("a")  # loads the segmenter

    def cuts(self, post: str) -> bool:
        limit: int = self.settings.max_post_length
        return len(post) > limit and len(self.tokenizer(post)) > limit

    def generate(self, request: Request) -> list[Response]:
        sources = self.sources(request.posts, request.contexts, request.settings)
        n_best = self.responder(request.settings, request.cue)(sources, samples=request.n_best)
        return [self._best(post, found, request) for post, found in pausing(zip(request.posts, n_best, strict=True))]

    def likely_cues(
        self, posts: Iterable[str], count: int = 10, *, contexts: Contexts | None = None
    ) -> list[list[tuple[str, float]]]:
        if not self.steerable:
            return super().likely_cues(posts, count)
        if count < 1:
            raise CuewordError(f"count must be 1 or more, not {count}")
        batches = self._batches(posts, contexts)
        sources = [each for _, texts, turns in batches for each in self.sources(texts, turns, self.settings)]
        found = self.responder(self.settings, None).first_cues(sources, count)
        return [[(self.vocabulary.texts[cue].strip(), chance) for cue, chance in cues] for cues in found]

    def sources(self, posts: list[str], contexts: list[list[str]], settings: SearchSettings) -> list[list[int]]:
        """The ids that the model reads of cleaned texts."""
        limit, turns = settings.max_post_length, self.model.context_turns
        end = slice(-limit * _CHARACTERS_PER_TOKEN, None)
        return [
            self.tokenizer.source(post[end], [turn[end] for turn in context], turns, limit)
            for post, context in pausing(zip(posts, contexts, strict=True))
        ]

    def _settings_with(self, choices: dict[str, Any], n_best: int, cue: str | None) -> Any:
        if cue is not None and self.steerable:
            if choices.get("distinct_openings"):
                raise CuewordError("give a cue or distinct_openings, not both: the cue is often the only first cue")
            choices = choices | {"distinct_openings": False}
        asked = super()._settings_with(choices, n_best, cue)
        if asked.samples and not self.settings.samples and "distinct_openings" not in choices:
            asked = replace(asked, distinct_openings=False)  # whoever asks for draws means the opening to be drawn too
        # A caller adds to a bundle's banned words, so that no request to a server can lift them.
        asked = replace(asked, banned_words=tuple(dict.fromkeys(self.settings.banned_words + asked.banned_words)))
        self.responder(asked, cue)  # refuses what search cannot honour, even where there is no post
        return asked

    def _make_responder(self, settings: SearchSettings, cue: str | None) -> Responder:
        forced = () if cue is None else self.tokenizer.exactly(cue)
        return Responder(self.model, self.vocabulary, settings, self.reverse, forced, self._openings)

    def _best(self, post: str, found: list[Hypothesis], request: Request) -> Response:
        """Other tokens may spell the same text, which is no other response. It is another sample, though."""
        kept: list[Response] = []
        for hypothesis in found:
            response = self._describe(post, hypothesis)
            if request.settings.samples or all(response.response != each.response for each in kept):
                kept.append(response)
            if len(kept) == request.n_best:
                break
        return replace(kept[0], alternatives=kept[1:])

    def _describe(self, post: str, hypothesis: Hypothesis) -> Response:
        vocabulary, ids, sizes = self.vocabulary, hypothesis.ids, hypothesis.vocabulary_sizes
        text = self.tokenizer.text(words := vocabulary.words(ids))
        spans = token_spans(text, [vocabulary.texts[index] for index in ids])
        steps = []
        for step, (span, cue) in enumerate(zip(spans, hypothesis.cues or [EOS] * len(ids), strict=False)):
            says = ids[step] == cue and (self.model.says_cues or cue not in ids[:step])  # S2SA-PMI has only the one
            size = sizes[step] if sizes else None
            steps.append(Step(span, None if cue == EOS else vocabulary.token(cue), says, size))
        chosen = self.model.cue_chain(ids, hypothesis.cues)
        tokens, cues = ([vocabulary.token(index) for index in each if index != EOS] for each in (ids, chosen))
        idf = float(vocabulary.idf[ids].sum())
        columns = {"words": words, "ids": ids, "cues": hypothesis.cues, "vocabulary_sizes": sizes, "idf": idf}
        return Response(post, text, tokens, cues, hypothesis.score, hypothesis.finished, steps, columns=columns)


def token_spans(text: str, pieces: list[str]) -> list[str]:
    """Each piece's part of the text. Joining adds and removes only spaces, so other characters show where each ends."""
    ends = [0, *(position + 1 for position, character in enumerate(text) if character != " ")]
    counts = accumulate((len(piece.replace(" ", "")) for piece in pieces), initial=0)
    return [text[ends[start] : ends[end]] for start, end in pairwise(counts)]
