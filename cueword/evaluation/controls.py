"""Responses whose worth is known: a person's reply, and four kinds of non-answer. They are made from text alone."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import regex

from cueword.core.files import fingerprint
from cueword.corpus.cleaning import letters
from cueword.corpus.held_out import HeldOut
from cueword.evaluation.metric import HUMAN, Metric
from cueword.evaluation.runs import Evaluation, Run

type Texts = Sequence[str] | pa.ChunkedArray

PERSON = "human"
KINDS = (PERSON, "echo", "commonest", "random", "scrambled")
FROM_REPLY = (PERSON, "scrambled")  # these would match a reference, so they are never scored against all of them
MOST_POSTS_APART = 400  # enough to check a metric, and each is scored once more for every control

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")


@dataclass(frozen=True)
class Controls:
    evaluation: Evaluation  # of the systems
    training: Texts = ()  # the training set's responses; with none, the references serve

    @cached_property
    def runs(self) -> dict[str, Run]:
        """By kind."""
        names = control_names(self.evaluation.systems)
        return {kind: Run(name) for kind, name in names.items() if kind in self.responses}

    @cached_property
    def responses(self) -> dict[str, list[str]]:
        """By kind. Each choice is a hash of the post, so none depends on a seed or on the systems."""
        test = self.evaluation.test
        made = {"echo": list(test.posts)}
        if len(pool := self.training if len(self.training) else sorted(test.all_references)):
            pool = pool if isinstance(pool, pa.ChunkedArray) else pa.chunked_array([pool], pa.string())
            made["commonest"] = [_commonest(pool)] * len(test.posts)
            made["random"] = [_random(pool, *each) for each in zip(test.posts, test.references, strict=True)]
        if self._replies:
            words = self.evaluation.test_words.references
            made[PERSON] = [test.references[row][place] for row, place in self._replies.items()]
            made["scrambled"] = [_scrambled(made[PERSON][row], words[row][at]) for row, at in self._replies.items()]
        return made

    def beside_systems(self, metric: Metric) -> Evaluation:
        """The systems, and the controls that this metric can score as it scores them."""
        if metric.group == HUMAN:
            return self.evaluation
        return self._less_replies if metric.reads_references else self.all

    @cached_property
    def apart(self) -> Evaluation:
        """The controls alone, on posts with several references, of which the person's own is taken out."""
        outputs = {
            run: {"response": [self.responses[kind][row] for row in self._others]} for kind, run in self.runs.items()
        }
        test, words = map(self._less_person, (self.evaluation.test, self.evaluation.test_words))
        return replace(self.evaluation, test=test, words=words, outputs=outputs, measures={})

    @property
    def rows_apart(self) -> list[int]:
        """Where those posts are in the whole test set."""
        return list(self._others)

    def scores_apart(self, metric: Metric) -> bool:
        return metric.reads_references and metric.group != HUMAN and bool(self._others)

    @cached_property
    def all(self) -> Evaluation:
        return self._with(self.runs)

    @cached_property
    def _less_replies(self) -> Evaluation:
        whole = self._with(kind for kind in self.runs if kind not in FROM_REPLY)
        return replace(whole, parts=[(self.apart, self.rows_apart)] if self._others else [])

    def _with(self, kinds: Iterable[str]) -> Evaluation:
        added = {self.runs[kind]: {"response": self.responses[kind]} for kind in kinds}
        return replace(self.evaluation, words=self.evaluation.test_words, outputs=self.evaluation.outputs | added)

    @cached_property
    def _replies(self) -> dict[int, int]:
        """By post, which of its references is the person's. Empty unless every post has one."""
        test = self.evaluation.test
        posts = enumerate(zip(test.posts, test.references, strict=True) if all(test.references) else ())
        return {row: texts.index(min(texts, key=lambda text: fingerprint(post, text))) for row, (post, texts) in posts}

    @cached_property
    def _others(self) -> dict[int, list[int]]:
        """By post, the references that are not the person's reply, nor a copy of it."""
        test, others = self.evaluation.test, {}
        for row, place in self._replies.items():
            texts = list(map(_bare, test.references[row]))
            again = row and test.ids[row] == test.ids[row - 1]
            if not again and (kept := [other for other, text in enumerate(texts) if text != texts[place]]):
                others[row] = kept
        sample = sorted(others, key=lambda row: fingerprint(test.posts[row], test.contexts[row]))[:MOST_POSTS_APART]
        return {row: others[row] for row in sorted(sample)}

    def _less_person(self, test: HeldOut) -> HeldOut:
        def rows(column: list[Any]) -> list[Any]:
            return [column[row] for row in self._others]

        references = [[test.references[row][place] for place in kept] for row, kept in self._others.items()]
        return HeldOut(rows(test.ids), rows(test.contexts), rows(test.posts), references)


def control_names(systems: Iterable[str]) -> dict[str, str]:
    """By kind. A system keeps its name, and a control gives way. Case is ignored, since each name is also a file's."""
    taken = {system.casefold() for system in systems}
    return {kind: _free_name(kind, taken) for kind in KINDS}


def _free_name(kind: str, taken: Collection[str]) -> str:
    return _free_name(f"control_{kind}", taken) if kind in taken else kind


def _bare(text: str) -> str:
    return letters(text) or text


def _commonest(pool: pa.ChunkedArray) -> str:
    """Of those that tie, the shortest, which is likely to fit the most posts."""
    texts, counts = pc.value_counts(pool).flatten()
    tied: list[str] = texts.filter(pc.equal(counts, pc.max(counts))).to_pylist()
    return min(tied, key=lambda text: (len(text), text))


def _random(pool: pa.ChunkedArray, post: str, references: Sequence[str]) -> str:
    """A reply to another post. It is empty if the few draws find none, as in a test set of one post."""
    right = set(map(_bare, (post, *references)))
    draws = (str(pool[int(fingerprint(post, draw), 16) % len(pool)].as_py()) for draw in range(50))
    return next((text for text in draws if _bare(text) not in right), "")


def _scrambled(reply: str, words: Sequence[str]) -> str:
    """Its words in another order, if they have one."""
    between = "" if _UNSPACED.search(reply) else " "
    words = reply.split() if between else [word for word in words if not word.isspace()]
    order = sorted(range(len(words)), key=lambda place: fingerprint(reply, place))
    if (shuffled := [words[place] for place in order]) == words:
        shuffled = words[1:] + words[:1]
    return between.join(shuffled)
