"""The headline metric. cueword.evaluation.appropriateness holds the scorer, and the stage `scorer` adapts it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cueword.core.settings import language, load
from cueword.evaluation.appropriateness.settings import ScorerSettings, locate_models, read_description
from cueword.evaluation.metric import Metric
from cueword.evaluation.runs import Evaluation, Run

if TYPE_CHECKING:
    from cueword.evaluation.appropriateness.scorer import Scorer


class Appropriateness(Metric):
    """Given no scorer, it uses the workspace's."""

    name, label, group = "appropriateness", "Appropriateness", "Appropriateness"
    description = "How relevant, well formed and specific a response is in its context, from 0 to 1. No references."
    better, bounds, decimals, slow = "higher", (0, 1), 3, True
    reads_references = False

    def __init__(self, scorer: Scorer | None = None) -> None:
        self._scorer = scorer

    def prepare(self) -> None:
        if not self._scorer:
            locate_models(language(), load("appropriateness", ScorerSettings))

    def signature(self, evaluation: Evaluation) -> dict[str, Any]:
        return {"scorer": (self._scorer or read_description(evaluation.data / "scorer")).identity}

    def measure(self, evaluation: Evaluation) -> Mapping[Run, Any]:
        from cueword.evaluation.appropriateness.scorer import Scorer  # which imports torch

        scorer = self._scorer or Scorer.load(evaluation.data / "scorer", load("appropriateness", ScorerSettings))
        test, runs = evaluation.test, evaluation.responses
        responses = [response for run in runs.values() for response in run]
        scores = scorer.score(test.contexts * len(runs), test.posts * len(runs), responses, evaluation.runtime)
        return dict(zip(runs, scores.reshape(len(runs), -1).tolist(), strict=True))
