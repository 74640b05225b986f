"""The base of every metric, built in or plugged in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from tqdm import tqdm

from cueword.core.files import checksums, fingerprint
from cueword.corpus.held_out import HeldOut
from cueword.evaluation.estimators import Array, Estimator, Mean, Pooled
from cueword.evaluation.plugins import score_on_workers
from cueword.evaluation.runs import Evaluation, Run
from cueword.evaluation.signature import contents

Direction = Literal["higher", "lower", "neither"]
Style = Literal["plain", "hundredfold", "percent", "count"]

SIMILARITY = "Similarity to the references"
DIVERSITY = "Overlap and diversity"
CONTENT = "Content, likelihood and cost"
HUMAN = "Human evaluation"


@dataclass(frozen=True)
class Example[Text]:
    context: list[Text]  # earlier turns, oldest first
    post: Text
    response: Text
    references: list[Text]


class Metric:
    """Set `name`, `description` and `better`, and define `score`. For a formula over sums, define `combine` too."""

    name: str
    description: str
    better: Direction
    bounds = (-np.inf, np.inf)  # a value outside them stops the stage
    definition = ""  # changes when old scores are no longer comparable. A plug-in's code counts without it
    statistics: tuple[str, ...] = ()  # names for the numbers that `score` gives, if it gives several
    decimals: int | None = None  # kept of each statistic; None is six significant digits
    tested = True  # if not, `measure` gives one number for each run
    vectorised = False  # `combine` takes an array for each sum, and so many resamples at once
    reads_references = True  # if not, a person's reply can be scored even where it is the only reference
    claims_quality = True  # a better score means a better response, so the person must beat the controls on it
    slow = False  # it runs beside the others, and its `score` runs on the workers of `runtime`

    # How the page shows it
    label = ""
    group = "Other metrics"
    style: Style = "plain"
    digits = 3

    def score(self, example: Example[Any]) -> Any:
        """A number, whose mean is the metric, or None to leave the post out. With `combine`, a list of numbers."""
        raise NotImplementedError

    def combine(self, sums: Any) -> Any:
        """The metric, from the sum over posts of each number that `score` gives."""
        raise NotImplementedError

    @classmethod
    def family(cls) -> Sequence[Self]:
        """The metrics that one entry of `metrics` stands for."""
        return [cls()]

    def prepare(self) -> None:
        """Check and fetch what it needs, before any model is trained."""

    def measure(self, evaluation: Evaluation) -> Mapping[Run, Any]:
        """Each post's statistics, for the runs that have this metric. Override it to score in batches."""
        if self.slow:
            examples = [example for run in evaluation.outputs for example in self.examples(evaluation, run)]
            scores = iter(score_on_workers(self, examples, evaluation.runtime))
            return {run: list(islice(scores, len(evaluation.test.ids))) for run in evaluation.outputs}
        runs = tqdm(evaluation.outputs, self.name, unit="run", delay=2, leave=False)
        return {run: [self.score(example) for example in self.examples(evaluation, run)] for run in runs}

    def examples(self, evaluation: Evaluation, run: Run) -> Iterator[Example[Any]]:
        return _examples(evaluation.test, evaluation.responses[run])

    def signature(self, evaluation: Evaluation) -> dict[str, Any]:
        """What must be equal, besides the test set, for two scores to be comparable. A part may be a dict by system."""
        return {}

    def inputs(self, evaluation: Evaluation) -> object:
        """All that `measure` reads of the runs, as JSON values."""
        return list(evaluation.responses.items())

    def estimator(self, scores: pd.DataFrame) -> Estimator:
        """How a run's stored statistics add up, and so how they are tested."""
        if self.is_mean:
            return Mean(scores[self.name].to_numpy(np.float64))
        return Pooled(scores.filter(regex=rf"^{self.name}(\.|$)").to_numpy(np.float64), self._formula)

    def each(self, scores: pd.DataFrame) -> Array | None:
        """The score of each response alone, from the same statistics. None if only a set of responses has one."""
        if self.is_mean:
            return np.asarray(scores[self.name].to_numpy(np.float64))
        if self.defines("estimator"):
            return None
        try:
            with np.errstate(all="ignore"):
                values = self._formula(scores.to_numpy(np.float64))
        except ArithmeticError, ValueError:  # a formula for sums may divide by a count that one post lacks
            return None
        return np.where(np.isfinite(values), values, np.nan)

    @property
    def is_mean(self) -> bool:
        return not (self.defines("combine") or self.defines("estimator"))

    def defines(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Metric, method)

    def _formula(self, sums: Array) -> Array:
        return np.asarray(self.combine(sums.T) if self.vectorised else list(map(self.combine, sums.tolist())), float)


class WordMetric(Metric):
    """Its examples hold lists of words. Every system's text is cut anew, by the workspace's segmenter."""

    definition = "on re-segmented text"

    def examples(self, evaluation: Evaluation, run: Run) -> Iterator[Example[Any]]:
        for each in _examples(evaluation.test_words, list(map(evaluation.segment, evaluation.responses[run]))):
            context, references = (list(map(_spaceless, texts)) for texts in (each.context, each.references))
            yield Example(context, _spaceless(each.post), _spaceless(each.response), references)

    def signature(self, evaluation: Evaluation) -> dict[str, Any]:
        segmenter = fingerprint(checksums(evaluation.data / "segmenter"))
        return {"tokenisation": fingerprint(contents(evaluation.test_words)), "segmenter": segmenter}


def _examples(test: HeldOut, responses: Sequence[Any]) -> Iterator[Example[Any]]:
    return map(Example, test.contexts, test.posts, responses, test.references, strict=True)


def _spaceless(words: list[str]) -> list[str]:
    return [word for word in words if not word.isspace()]
