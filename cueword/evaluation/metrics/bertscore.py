"""BERTScore (Zhang et al. 2020): a metric for each layer, all from one pass of the model."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any, Self

import numpy as np

from cueword.core.workers import executor
from cueword.evaluation.bert_model import BertSettings, bert_identity, bert_settings, locate_bert
from cueword.evaluation.estimators import Array
from cueword.evaluation.metric import SIMILARITY, Metric
from cueword.evaluation.runs import Evaluation, Run


class BertScore(Metric):
    description = "F1 of matching each token to its nearest in the closest reference, by BERT's states at that layer."
    better, bounds, decimals, slow = "higher", (-1, 1), 3, True
    definition = "with capitals and unknown tokens told apart"
    group, style, digits = SIMILARITY, "hundredfold", 2

    def __init__(self, settings: BertSettings, layer: int) -> None:
        self.name, self.label = f"bertscore_l{layer}", f"BERTScore L{layer}"
        self.settings, self.layer = settings, layer

    @classmethod
    def family(cls) -> Sequence[Self]:
        settings = bert_settings()
        return [cls(settings, layer) for layer in settings.layers]

    def prepare(self) -> None:
        locate_bert(self.settings)

    def signature(self, evaluation: Evaluation) -> dict[str, Any]:
        return {"bert": bert_identity(self.settings, locate_bert(self.settings))}

    def measure(self, evaluation: Evaluation) -> Mapping[Run, Any]:
        scores = evaluation.once(_all_layers, self.settings)[..., self.settings.layers.index(self.layer)]
        kept = np.where(list(map(bool, evaluation.test.references)), scores, np.array(None))
        return dict(zip(evaluation.outputs, kept.tolist(), strict=True))


def _all_layers(evaluation: Evaluation, settings: BertSettings) -> Array:
    from cueword.evaluation.bert_matching import BertSource, Matching, bert_scores  # which imports torch

    runtime, folder = evaluation.runtime, locate_bert(settings)
    threads = 1 if runtime.scheduler else runtime.processes
    identity, int8 = bert_identity(settings, folder), settings.precision == "int8"
    source = BertSource(folder.absolute(), identity, settings.layers, runtime.device, threads, int8)

    def matching(each: Evaluation, rows: Sequence[int] = ()) -> Matching:
        references = [texts or [""] for texts in each.test.references]
        return Matching(list(each.responses.values()), references, each.test.all_references, rows)

    matchings = matching(evaluation), *(matching(*part) for part in evaluation.parts)
    with executor(runtime) if runtime.scheduler else nullcontext(map) as execute:
        whole, *parts = bert_scores(source, *matchings, execute=execute)
    for (part, _), scores in zip(evaluation.parts, parts, strict=True):
        part.remember(scores, _all_layers, settings)
    return whole
