"""The recommended system: a model writes some responses, the index finds others, and the model chooses among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from cueword.core.devices import lowered_precision
from cueword.core.errors import CuewordError
from cueword.core.limits import bounded
from cueword.models.methods.base import Method
from cueword.search.bans import text_ban
from cueword.search.guidance import Guided, log_probs_and_gains
from cueword.search.hypotheses import Hypothesis
from cueword.search.pausing import pausing
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.systems.bundle import Bundle
from cueword.systems.index import CONTEXT_TURNS, Index, write_index
from cueword.systems.system import Request, Response
from cueword.systems.trained import TrainedSystem
from cueword.text.ids import read_ids
from cueword.text.vocabulary import UNK

_POSTS_PER_CANDIDATE, _REPLIES_PER_POST = 4, 4  # that are looked through for the shortlist
# The weights of a score, against 1 for the gain. docs/best.md says how they were chosen.
_LIKELIHOOD, _SIMILARITY, _SHARED_IDF, _ECHO = 0.3, 6.0, 0.25, 9.0
_MOST_SHARED_IDF = 8.0
_WRITTEN_GAIN = 0.3  # beside a retrieved reply's, since a model overrates what it wrote itself
_PER_TOKEN = 0.4  # stands in for the likelihood, before the model has read a reply


@dataclass(frozen=True)
class BestSettings(SearchSettings):
    guidance: float = bounded(0.5, ge=0, le=3)
    retrieved: int = bounded(10, ge=0, le=200)  # replies of the corpus among the candidates; with 0 it has no index
    written_similarity: float = bounded(0.1, ge=0, le=1)  # counts for a written response as a retrieved one's does
    context_weight: float = bounded(0.3, ge=0, le=1)


class Candidate(NamedTuple):
    text: str
    hypothesis: Hypothesis  # its score is the part that needs no model
    retrieved: bool


class BestSystem(TrainedSystem):
    Settings = BestSettings

    def __init__(self, bundle: Bundle, device: str = "auto") -> None:
        super().__init__(bundle, device)
        self.index = Index(self.folder) if self.settings.retrieved else None
        self.reranks, self._idf = True, self.vocabulary.idf.tolist()
        if self.index and self.index.has_contexts and self.settings.context_weight:
            self.context_turns = max(self.model.context_turns, CONTEXT_TURNS)

    @classmethod
    def searches_beams(cls, settings: Any) -> bool:
        return False

    @classmethod
    def write_files(cls, data: Path, folder: Path, settings: BestSettings) -> None:
        if settings.retrieved:
            write_index(data / "pairs", folder, read_ids(data / "ids", "train")[1].to_arrow())

    def generate(self, request: Request) -> list[Response]:
        sources = self.sources(request.posts, request.contexts, request.settings)
        pools = [*self._pools(request, sources)]
        pairs = [(source, each.hypothesis.ids) for source, pool in zip(sources, pools, strict=True) for each in pool]
        with lowered_precision(request.settings.precision, self.model.device):
            log_probs, gains = log_probs_and_gains(self.model, pairs)
        shares = [_WRITTEN_GAIN if pool[0].retrieved and not each.retrieved else 1 for pool in pools for each in pool]
        totals = iter((gains.clip(max=gains * shares) + _LIKELIHOOD * log_probs).tolist())
        responses = []
        for post, pool in pausing(zip(request.posts, pools, strict=True)):
            scores = [found.score + next(totals) / (len(found.ids) + 1) ** 0.5 for _, found, _ in pool]
            ranked = sorted(zip(scores, pool, strict=True), key=lambda entry: -entry[0])
            best, *others = (
                replace(self._describe(post, found), score=score, retrieved=retrieved)
                for score, (_, found, retrieved) in ranked[: request.n_best]
            )
            responses.append(replace(best, alternatives=others))
        return responses

    def _pools(self, request: Request, sources: list[list[int]]) -> Iterator[list[Candidate]]:
        """Each post's candidates, with different texts. The retrieved come first, even if they were written too."""
        settings, is_banned = request.settings, text_ban(request.settings.banned_words)
        written = self.responder(settings, request.cue)(sources, samples=settings.beam)
        asked = zip(request.posts, request.contexts, sources, written, strict=True)
        for post, context, source, hypotheses in pausing(asked):
            fit, pool = partial(self._fit, {*source}, {*context}), dict[str, Candidate]()
            for text, ids, similarity in self._replies(post, context, settings) if request.cue is None else ():
                if text not in pool and not is_banned(text):
                    pool[text] = Candidate(text, Hypothesis(ids, [], [], 0, fit(text, ids, similarity), True), True)
            likeliest = sorted(pool.values(), key=lambda each: _PER_TOKEN * len(each[1].ids) - each[1].score)
            pool = {each.text: each for each in likeliest[: settings.retrieved]}
            for each in hypotheses[: settings.beam]:
                text = self.tokenizer.text(self.vocabulary.words(each.ids))
                scored = replace(each, vocabulary_sizes=[], score=fit(text, each.ids, settings.written_similarity))
                pool.setdefault(text, Candidate(text, scored, False))
            yield [*pool.values()]

    def _replies(self, post: str, context: list[str], settings: BestSettings) -> Iterator[tuple[str, list[int], float]]:
        """Those to the most similar posts that the model could have written, each with its post's similarity."""
        if not (self.index and settings.retrieved):
            return
        matches = self.index.nearest(post, context, _POSTS_PER_CANDIDATE * settings.retrieved, settings.context_weight)
        similarities = {row: similarity for similarity, rows in matches for row in rows[:_REPLIES_PER_POST]}
        replies = self.index.replies.take([*similarities]).to_pydict()
        for text, ids, similarity in zip(replies["response"], replies["ids"], similarities.values(), strict=True):
            if settings.min_length <= len(ids) < settings.max_length and UNK not in ids:
                yield text, ids, similarity

    def _fit(self, source: set[int], context: set[str], text: str, ids: list[int], similarity: float) -> float:
        """A rare word shared with the post is on topic. To have little else, or to repeat a turn, is an echo."""
        own = {*ids}
        shared, whole = (sum(map(self._idf.__getitem__, each)) for each in (own & source, own))
        echo = 1 if text in context else shared / (whole or 1)
        on_topic: float = _SIMILARITY * similarity + _SHARED_IDF * min(shared, _MOST_SHARED_IDF)
        return on_topic - _ECHO * max(echo - 0.5, 0)

    def _settings_with(self, choices: dict[str, Any], n_best: int, cue: str | None) -> Any:
        """It has more responses to give than its beam holds."""
        return super()._settings_with(choices, min(n_best, 1) if isinstance(n_best, int) else n_best, cue)

    def _make_responder(self, settings: Any, cue: str | None) -> Responder:
        if settings.retrieved and not self.index:
            raise CuewordError("retrieved needs a bundle that was built with it above 0 in params.yaml")
        responder = super()._make_responder(settings, cue)
        if settings.guidance:
            responder.model = cast(Method, Guided(self.model, settings.guidance))
        return responder
