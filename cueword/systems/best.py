"""The recommended system: a model writes some responses, the index finds others, and the model chooses among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, cast

from cueword.core.devices import lowered_precision
from cueword.core.limits import bounded
from cueword.models.methods.base import Method
from cueword.search.bans import text_ban
from cueword.search.guidance import Guided, log_probs_and_gains
from cueword.search.hypotheses import Hypothesis
from cueword.search.pausing import pausing
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.systems.bundle import Bundle
from cueword.systems.index import CONTEXT_TURNS, Index, terms, write_index
from cueword.systems.system import Request, Response
from cueword.systems.trained import TrainedSystem
from cueword.text.ids import read_ids
from cueword.text.vocabulary import UNK

_REPLIES_PER_POST = 4


@dataclass(frozen=True)
class BestSettings(SearchSettings):
    guidance: float = bounded(0.5, ge=0, le=3)
    retrieved: int = bounded(10, ge=0, le=200)  # replies of the corpus among the candidates; with 0 it has no index
    context_weight: float = bounded(0.3, ge=0, le=1)


class Candidate(NamedTuple):
    text: str
    hypothesis: Hypothesis
    similarity: float | None = None  # of the training post that it answered; None if the model wrote it


class BestSystem(TrainedSystem):
    Settings = BestSettings
    batch_size = 128

    def __init__(self, bundle: Bundle, device: str = "auto") -> None:
        super().__init__(bundle, device)
        self.index = Index(self.folder) if self.settings.retrieved else None
        self.reranks = True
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
        pools = self._candidates(request, sources)
        pairs = [(source, each.hypothesis.ids) for source, pool in zip(sources, pools, strict=True) for each in pool]
        with lowered_precision(request.settings.precision, self.model.device):
            likelihoods = zip(*log_probs_and_gains(self.model, pairs), strict=True)
        responses = []
        for post, context, pool in pausing(zip(request.posts, request.contexts, pools, strict=True)):
            said = [set(terms([turn])) for turn in (*context[-CONTEXT_TURNS:], post)]
            scored = [(merit(each, *next(likelihoods), said), each) for each in pool]
            best, *others = (
                replace(
                    self._describe(post, replace(each.hypothesis, score=score)), retrieved=each.similarity is not None
                )
                for score, each in sorted(scored, key=lambda entry: -entry[0])[: request.n_best]
            )
            responses.append(replace(best, alternatives=others))
        return responses

    def _candidates(self, request: Request, sources: list[list[int]]) -> list[list[Candidate]]:
        """Each post's, with different texts. One that is both written and found counts as found."""
        settings, is_banned = request.settings, text_ban(request.settings.banned_words)
        written = self.responder(settings, request.cue)(sources, samples=settings.beam)
        pools = []
        for post, context, hypotheses in pausing(zip(request.posts, request.contexts, written, strict=True)):
            pool: dict[str, Candidate] = {}
            if request.cue is None:
                for each in self._found(post, context, settings):
                    if len(pool) < settings.retrieved and not is_banned(each.text):
                        pool.setdefault(each.text, each)
            for hypothesis in hypotheses:
                text = self.tokenizer.text(self.vocabulary.words(hypothesis.ids))
                pool.setdefault(text, Candidate(text, replace(hypothesis, vocabulary_sizes=[])))
            pools.append([*pool.values()])
        return pools

    def _found(self, post: str, context: list[str], settings: BestSettings) -> Iterator[Candidate]:
        """The replies to the most similar posts that the model could have written."""
        if not (self.index and settings.retrieved):
            return
        for similarity, rows in self.index.nearest(post, context, 2 * settings.retrieved, settings.context_weight):
            for reply in self.index.replies[rows.start : rows.stop][:_REPLIES_PER_POST].to_pylist():
                if settings.min_length <= len(ids := reply["ids"]) < settings.max_length and UNK not in ids:
                    yield Candidate(reply["response"], Hypothesis(ids, [], [], 0.0, 0.0, True), similarity)

    def _make_responder(self, settings: Any, cue: str | None) -> Responder:
        responder = super()._make_responder(settings, cue)
        if settings.guidance:
            responder.model = cast(Method, Guided(self.model, settings.guidance))
        return responder


def merit(candidate: Candidate, log_prob: float, gain: float, said: list[set[str]]) -> float:
    steps, own = len(candidate.hypothesis.ids) + 1, set(terms([candidate.text]))
    echo = max(len(own & turn) for turn in said) / max(len(own), 1)
    return float(gain / steps**0.5 + 0.3 * log_prob / steps + 3 * (candidate.similarity or 0) - 4 * echo**2)
