"""The `report` section of params.yaml."""

from dataclasses import dataclass

from cueword.core.limits import bounded


@dataclass(frozen=True)
class ReportSettings:
    headline: tuple[str, ...] = bounded(("appropriateness", "bertscore_l9", "bleu", "distinct_2"), min_length=1)
    min_posts: int = bounded(300, ge=1)
    examples: int = bounded(8, ge=0)
    steps: int = bounded(12, ge=1)
