"""The settings of `cueword score`. They are sections of params.yaml, under the same names, and no file is read."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, get_type_hints

from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import refuse_unknown, validate
from cueword.corpus.settings import CorpusSettings
from cueword.evaluation.appropriateness.settings import ScorerSettings
from cueword.evaluation.bert_model import BertSettings
from cueword.evaluation.metrics.bleu import BleuSettings
from cueword.evaluation.metrics.judge import JudgeSettings
from cueword.evaluation.ratings.settings import RatingSettings
from cueword.evaluation.significance import SignificanceSettings
from cueword.report.settings import ReportSettings
from cueword.text.segmenter import SegmentSettings


@dataclass(frozen=True)
class ScoreSettings:
    corpus: CorpusSettings  # of the test file
    segment: SegmentSettings
    appropriateness: ScorerSettings
    bertscore: BertSettings
    bleu: BleuSettings
    judge: JudgeSettings
    significance: SignificanceSettings
    ratings: RatingSettings
    report: ReportSettings
    runtime: RuntimeSettings

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> ScoreSettings:
        refuse_unknown(given, [field.name for field in fields(cls)])
        return cls(**{name: validate(given.get(name, {}), kind, name) for name, kind in get_type_hints(cls).items()})
