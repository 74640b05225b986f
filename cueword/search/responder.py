"""Answers posts given as ids: batches them, searches, and reranks if there is a reverse model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from cueword.core.devices import keep_freed_memory, lowered_precision
from cueword.core.errors import CuewordError
from cueword.models.batch import Posts
from cueword.models.methods.cwdsv import CWDSV
from cueword.models.seq2seq import Seq2Seq
from cueword.search.beam import beam_search
from cueword.search.harvest import Hypothesis, best_first
from cueword.search.mmi import rerank
from cueword.search.openings import opening_choice, opening_stage
from cueword.search.picks import Attempt, Picks
from cueword.search.rules import Rules
from cueword.search.settings import MAX_BEAM, SearchSettings
from cueword.text.ragged import Ragged
from cueword.text.vocabulary import Vocabulary

# Hypotheses times post length in a batch, which is what attention's memory grows with.
_BATCH_CELLS = {"cpu": 24_000, "cuda": 400_000}
_IDS_PER_CELL = 500  # drawing from a whole vocabulary takes as much memory as attending to a token for this many
_BEAM_PER_OPENING = 4


class Responder:
    def __init__(
        self,
        model: Seq2Seq,
        vocabulary: Vocabulary,
        settings: SearchSettings,
        reverse: Seq2Seq | None = None,
        forced: Sequence[int] = (),
        usual_openings: Tensor | None = None,
    ) -> None:
        """Every response will hold the ids in `forced`, which only CWDSV can promise."""
        self.model, self.vocabulary, self.settings, self.reverse = model, vocabulary, settings, reverse
        self.usual_openings = usual_openings
        keep_freed_memory()
        self.steerable = isinstance(model, CWDSV)
        self._rules = Rules(settings, vocabulary, model.device, self.steerable, forced, usual_openings)

    def __call__(
        self, posts: Sequence[Sequence[int]], beam: int | None = None, samples: int = 1
    ) -> list[list[Hypothesis]]:
        """Each post's hypotheses, best first. Samples come as drawn, unless there is a reverse model to rank them."""
        beam = self.settings.beam if beam is None else beam
        if not 1 <= beam <= MAX_BEAM:
            raise CuewordError(f"the beam must be from 1 to {MAX_BEAM}, not {beam}")
        posts = [post[: self.settings.max_post_length] for post in posts]
        with lowered_precision(self.settings.precision, self.model.device):
            if self.settings.distinct_openings:
                width = 1 if self.settings.samples else min(beam, _BEAM_PER_OPENING)
                n_best = [_one_per_opening(found) for found in self._attempts(posts, beam, width, beam)]
            elif self.settings.samples:
                n_best = self._attempts(posts, beam if self.reverse else samples, 1, beam)
            else:
                n_best = self._search([Attempt(post) for post in posts], beam, beam)
            return rerank(self.reverse, posts, n_best, self.settings.mmi_weight) if self.reverse and posts else n_best

    @torch.inference_mode()
    def first_cues(self, posts: Sequence[Sequence[int]], count: int) -> list[list[tuple[int, float]]]:
        """Each post's likeliest first cues among whole words, with their probabilities after any discount."""
        posts, device = [post[: self.settings.max_post_length] for post in posts], self.model.device
        unwanted = self._rules.never["cue"] | ~torch.tensor(self.vocabulary.whole, device=device)
        found: dict[int, list[tuple[int, float]]] = {}
        for indices in self._batches(posts, 1):
            choice = opening_choice(self.model, Ragged.from_lists([posts[index] for index in indices]))
            log_probs, ids = self._rules.opening(choice).top(count, unwanted)
            for index, cues, chances in zip(indices, ids.tolist(), log_probs.exp().tolist(), strict=True):
                found[index] = [(cue, chance) for cue, chance in zip(cues, chances, strict=True) if chance]
        return [found[index] for index in range(len(posts))]

    def _attempts(self, posts: Sequence[Sequence[int]], count: int, width: int, beam: int) -> list[list[Hypothesis]]:
        """The best of each of `count` separate searches for each post."""
        found = self._search([Attempt(post, number) for post in posts for number in range(count)], width, beam)
        return [[best for best, *_ in found[start : start + count]] for start in range(0, len(found), count)]

    def _search(self, attempts: list[Attempt], width: int, beam: int) -> list[list[Hypothesis]]:
        device, settings = self.model.device, replace(self.settings, beam=beam)
        answers: dict[int, list[Hypothesis]] = {}
        for indices in self._batches([attempt.post for attempt in attempts], width):
            batch = [attempts[index] for index in indices]
            posts = Posts.pad(Ragged.from_lists([attempt.post for attempt in batch]), device)
            picks = Picks.of(batch, settings, opening_stage(self.model), device)
            answers.update(zip(indices, beam_search(self.model, posts, self._rules, width, picks), strict=True))
        return [answers[index] for index in range(len(attempts))]

    def _batches(self, posts: Sequence[Sequence[int]], width: int) -> Iterator[list[int]]:
        """Posts of like length go together, so that little of a batch is padding."""
        drawn_from = min(self.settings.top_k or self.model.size, self.model.size) if self.settings.samples else 0
        waiting = sorted(range(len(posts)), key=lambda index: len(posts[index]))
        while waiting:
            cells = width * max(len(posts[waiting[-1]]), 12, drawn_from // _IDS_PER_CELL)
            size = max(_BATCH_CELLS[self.model.device.type] // cells, 1)
            yield waiting[-size:]
            del waiting[-size:]


def _one_per_opening(found: list[Hypothesis]) -> list[Hypothesis]:
    """A rank that no opening has leaves an unfinished hypothesis too."""
    return best_first([each for each in found if each.finished]) or found[:1]
