from typing import Any

from cueword.core.registry import Registry

METRICS: Registry[Any] = Registry(
    "metric",
    "cueword.evaluation.metric:Metric",
    {
        "bertscore": "cueword.evaluation.scoring:Scorer",
        "embedding_average": "cueword.evaluation.scoring:Scorer",
        "embedding_extrema": "cueword.evaluation.scoring:Scorer",
        "embedding_greedy": "cueword.evaluation.scoring:Scorer",
        "bleu": "cueword.evaluation.scoring:Scorer",
        "distinct_1": "cueword.evaluation.scoring:Scorer",
        "distinct_2": "cueword.evaluation.scoring:Scorer",
        "top10_share": "cueword.evaluation.scoring:Scorer",
        "echo_rate": "cueword.evaluation.scoring:Scorer",
        "unfinished_rate": "cueword.evaluation.scoring:Scorer",
        "mean_idf": "cueword.evaluation.scoring:Scorer",
        "mean_length": "cueword.evaluation.scoring:Scorer",
        "mean_vocabulary": "cueword.evaluation.scoring:Scorer",
        "perplexity": "cueword.evaluation.scoring:Scorer",
        "cost": "cueword.evaluation.scoring:Scorer",
        "ratings": "cueword.evaluation.scoring:Scorer",
    },
)
