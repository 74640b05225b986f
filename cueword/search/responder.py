"""Answers posts given as ids: batches them, searches, and reranks if there is a reverse model."""

from collections.abc import Iterator, Sequence

from cueword.errors import CuewordError
from cueword.models.batch import Posts
from cueword.models.cwdsv import CWDSV
from cueword.models.seq2seq import Seq2Seq
from cueword.search.beam import Hypothesis, beam_search
from cueword.search.mmi import rerank
from cueword.search.rules import Rules
from cueword.search.settings import MAX_BEAM, SearchSettings
from cueword.text.ragged import Ragged
from cueword.text.vocabulary import Vocabulary

# Hypotheses times post length in a batch, which is what attention's memory grows with.
_BATCH_CELLS = {"cpu": 8_000, "cuda": 400_000}


class Responder:
    def __init__(
        self, model: Seq2Seq, vocabulary: Vocabulary, settings: SearchSettings, reverse: Seq2Seq | None = None
    ) -> None:
        self.model, self.vocabulary, self.settings, self.reverse = model, vocabulary, settings, reverse
        self._rules = Rules(settings, vocabulary, model.device, for_cwdsv=isinstance(model, CWDSV))

    def __call__(self, posts: Sequence[Sequence[int]], beam: int | None = None) -> list[list[Hypothesis]]:
        """Each post's hypotheses, best first."""
        beam = self.settings.beam if beam is None else beam
        if not 1 <= beam <= MAX_BEAM:
            raise CuewordError(f"the beam must be from 1 to {MAX_BEAM}, not {beam}")
        posts = [post[: self.settings.max_post_length] for post in posts]
        answers: dict[int, list[Hypothesis]] = {}
        for indices in self._batches(posts, beam):
            batch = [posts[index] for index in indices]
            n_best = beam_search(self.model, Posts.pad(Ragged.from_lists(batch), self.model.device), self._rules, beam)
            if self.reverse:
                n_best = rerank(self.reverse, batch, n_best, self.settings.mmi_weight)
            answers.update(zip(indices, n_best, strict=True))
        return [answers[index] for index in range(len(posts))]

    def _batches(self, posts: Sequence[Sequence[int]], beam: int) -> Iterator[list[int]]:
        """Posts of like length go together, so that little of a batch is padding."""
        waiting = sorted(range(len(posts)), key=lambda index: len(posts[index]))
        while waiting:
            size = max(_BATCH_CELLS[self.model.device.type] // (beam * max(len(posts[waiting[-1]]), 12)), 1)
            yield waiting[-size:]
            del waiting[-size:]
