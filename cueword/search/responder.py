"""Answers sources: batches them, searches, and reranks if there is a reverse model.

A source is the ids that a model reads: any earlier turns, each followed by EOS, and then the post.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from cueword.core.devices import keep_freed_memory, lowered_precision
from cueword.core.errors import CuewordError
from cueword.models.batch import Posts
from cueword.models.methods.base import Method
from cueword.search.batching import in_batches, logit_cells
from cueword.search.beam import beam_search
from cueword.search.constraints import Constraints
from cueword.search.hypotheses import Hypothesis, best_first
from cueword.search.openings import opening_distribution
from cueword.search.reranking import rerank
from cueword.search.sampling import Attempt, Sampler
from cueword.search.settings import MAX_BEAM, SearchSettings
from cueword.text.ragged import Ragged
from cueword.text.vocabulary import EOS, Vocabulary

Ids = Sequence[int]

_BEAM_PER_OPENING = 4
_STATE_CELLS = 12  # what a hypothesis takes however short its post is
_CANDIDATES_PER_CELL = 50


class Responder:
    def __init__(
        self,
        model: Method,
        vocabulary: Vocabulary,
        settings: SearchSettings,
        reverse: Method | None = None,
        forced: Ids = (),
        usual_openings: Tensor | None = None,
    ) -> None:
        """Every response will hold the ids in `forced`, which only a model that says its cues can promise."""
        self.model, self.vocabulary, self.settings, self.reverse = model, vocabulary, settings, reverse
        self.usual_openings = usual_openings
        keep_freed_memory()
        self._constraints = Constraints(settings, vocabulary, model.device, model.says_cues, forced, usual_openings)

    def __call__(self, sources: Sequence[Ids], beam: int | None = None, samples: int = 1) -> list[list[Hypothesis]]:
        """Each source's hypotheses, best first. Samples come as drawn, unless there is a reverse model to rank them."""
        beam = self.settings.beam if beam is None else beam
        if not 1 <= beam <= MAX_BEAM:
            raise CuewordError(f"the beam must be from 1 to {MAX_BEAM}, not {beam}")
        sources = self._latest(sources)
        with lowered_precision(self.settings.precision, self.model.device):
            if self.settings.distinct_openings:
                width = 1 if self.settings.samples else min(beam, _BEAM_PER_OPENING)
                n_best = [_one_per_opening(found) for found in self._attempts(sources, beam, width, beam)]
            elif self.settings.samples:
                n_best = self._attempts(sources, beam if self.reverse else samples, 1, beam)
            else:
                n_best = self._search([Attempt(source) for source in sources], beam, beam)
            if self.reverse:
                return rerank(self.reverse, [*map(_post, sources)], n_best, self.settings.mmi_weight)
            return n_best

    @torch.inference_mode()
    def first_cues(self, sources: Sequence[Ids], count: int) -> list[list[tuple[int, float]]]:
        """Each source's likeliest first cues among whole words, with their probabilities after any discount."""
        device = self.model.device
        unwanted = self._constraints.never["cue"] | ~torch.tensor(self.vocabulary.whole, device=device)

        def likeliest(sources: list[Ids]) -> list[list[tuple[int, float]]]:
            distribution = self._constraints.opening(opening_distribution(self.model, Ragged.from_lists(sources)))
            log_probs, ids = distribution.top(count, unwanted)
            rows = map(zip, ids.tolist(), log_probs.exp().tolist())
            return [[(cue, chance) for cue, chance in row if chance] for row in rows]

        with lowered_precision(self.settings.precision, device):
            return in_batches(likeliest, self._latest(sources), partial(self._cells, count), device)

    def _latest(self, sources: Sequence[Ids]) -> list[Ids]:
        return [source[-self.settings.max_post_length :] for source in sources]

    def _attempts(self, sources: list[Ids], count: int, width: int, beam: int) -> list[list[Hypothesis]]:
        """The best of each of `count` separate searches for each source."""
        found = self._search([Attempt(source, number) for source in sources for number in range(count)], width, beam)
        return [[best for best, *_ in found[start : start + count]] for start in range(0, len(found), count)]

    def _search(self, attempts: list[Attempt], width: int, beam: int) -> list[list[Hypothesis]]:
        model, settings = self.model, replace(self.settings, beam=beam)

        def search(batch: list[Attempt]) -> list[list[Hypothesis]]:
            sources = Posts.pad(Ragged.from_lists([attempt.source for attempt in batch]), model.device)
            sampler = Sampler.of(batch, settings, model.opening_stage, model.device)
            return beam_search(model, sources, self._constraints, width, sampler)

        # Each banned word may need a spare candidate.
        offered = ((settings.top_k or model.size) if settings.samples else width) + len(settings.banned_words)
        return in_batches(search, attempts, lambda each: width * self._cells(offered, each.source), model.device)

    def _cells(self, candidates: int, source: Ids) -> int:
        """The memory of one hypothesis that offers so many candidates."""
        ranked = min(candidates, self.model.size) // _CANDIDATES_PER_CELL
        return max(len(source), _STATE_CELLS) + ranked + logit_cells(self.model.size, self.model.device)


def _post(source: Ids) -> Ids:
    return source[max((place + 1 for place, token in enumerate(source) if token == EOS), default=0) :]


def _one_per_opening(found: list[Hypothesis]) -> list[Hypothesis]:
    """A rank that no opening has leaves an unfinished hypothesis too."""
    return best_first([each for each in found if each.finished]) or found[:1]
