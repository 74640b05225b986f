"""The `report` section of params.yaml."""

from dataclasses import dataclass

from cueword.core.errors import suggestion
from cueword.core.limits import bounded
from cueword.evaluation.catalogue import METRICS


@dataclass(frozen=True)
class ReportSettings:
    headline: tuple[str, ...] = bounded(("bertscore_l9", "embedding_average", "bleu", "distinct_2"), min_length=1)
    min_posts: int = bounded(300, ge=1)
    examples: int = bounded(8, ge=0)
    steps: int = bounded(12, ge=1)

    def __post_init__(self) -> None:
        ranking = [name for name, metric in METRICS.items() if metric.tested and metric.better != "neither"]
        for name in self.headline:
            if name not in ranking:
                raise ValueError(f"headline: {name} is not a metric that ranks systems{suggestion(name, ranking)}")
