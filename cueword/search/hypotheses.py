"""The host's side of a search: collects finished hypotheses, and says which posts still need some."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from torch import Tensor

from cueword.search.constraints import Constraints
from cueword.search.paths import Beam
from cueword.text.vocabulary import EOS


@dataclass(frozen=True)
class Hypothesis:
    ids: list[int]  # without EOS
    cues: list[int]  # at each step; empty for a model without cues
    vocabulary_sizes: list[int]  # at each step
    log_prob: float
    score: float  # what responses are ranked by
    finished: bool


def best_first(hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    return sorted(hypotheses, key=lambda each: -each.score)


class FinishedHypotheses:
    """Steps may pile up unread. Whatever a post finds after it should have stopped is ignored."""

    def __init__(self, start: Beam, constraints: Constraints, width: int, cued: bool) -> None:
        self._constraints, self._width, self._cued = constraints, width, cued
        self._found: list[list[Hypothesis]] = [[] for _ in start.posts]
        self._open = set(start.posts)
        self._unread: list[Beam] = []
        self._last_read = start

    def add(self, beam: Beam) -> None:
        self._unread.append(beam)

    def going(self) -> list[int]:
        """The rows, in the latest beam, of the posts to go on with."""
        self._catch_up()
        return [row for row, post in enumerate(self._last_read.posts) if post in self._open]

    def results(self) -> list[list[Hypothesis]]:
        self._catch_up()
        for post in self._open:
            self._found[post] = self._found[post] or [self._salvage(self._last_read, post)]
        return [best_first(hypotheses) for hypotheses in self._found]

    def _catch_up(self) -> None:
        for beam in self._unread:
            for post, hypothesis, _ in self._hypotheses(beam, beam.ended):
                if post in self._open:
                    self._found[post].append(hypothesis)
            going_on = beam.without_ended
            for post, alive in zip(beam.posts, going_on.live.view_as(beam.log_probs).any(1).tolist(), strict=True):
                if post in self._open and not (alive and len(self._found[post]) < self._width):
                    self._open.remove(post)
                    self._found[post] = self._found[post] or [self._salvage(self._last_read, post)]
            self._last_read = going_on
        self._unread.clear()

    def _hypotheses(self, beam: Beam, wanted: Tensor) -> Iterator[tuple[int, Hypothesis, list[int]]]:
        """Each with its post, and how many tokens of the forced word it had said at each step."""
        if not len(places := wanted.nonzero()[:, 0]):
            return
        paths, log_probs = beam.paths[places, 1:].mT.tolist(), beam.log_probs.flatten()[places].tolist()
        for place, (tokens, cues, sizes, forced), log_prob in zip(places.tolist(), paths, log_probs, strict=True):
            ids, score = (
                [token for token in tokens if token != EOS],
                log_prob / max(self._constraints.divisor(tokens), 1),
            )
            hypothesis = Hypothesis(ids, cues if self._cued else [], sizes, log_prob, score, EOS in tokens)
            yield beam.posts[place // beam.log_probs.shape[1]], hypothesis, forced

    def _salvage(self, beam: Beam, post: int) -> Hypothesis:
        """The likeliest live hypothesis, cut to a whole word and given the forced word if it still lacks it."""
        own, _ = beam.keep([beam.posts.index(post)])
        options = []
        for _, hypothesis, progress in self._hypotheses(own, own.live):
            kept, added = self._constraints.ending(hypothesis.ids, progress)
            ids = hypothesis.ids[:kept] + added
            cues = hypothesis.cues[:kept] + [max(added[start:]) for start in range(len(added))]
            cut = replace(hypothesis, ids=ids, cues=cues, vocabulary_sizes=hypothesis.vocabulary_sizes[:kept])
            whole = bool(ids and self._constraints.vocabulary.can_end_text[ids[-1]])
            options.append(((not added, whole, cut.log_prob), cut, len(added)))
        _, best, appended = max(options, key=lambda option: option[0])
        return replace(best, vocabulary_sizes=best.vocabulary_sizes + [1] * appended)
