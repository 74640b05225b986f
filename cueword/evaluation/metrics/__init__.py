from typing import TYPE_CHECKING

from cueword.core.registry import Registry

if TYPE_CHECKING:
    from cueword.evaluation.metric import Metric

METRICS: Registry[Metric] = Registry(
    "metric",
    "cueword.evaluation.metric:Metric",
    {
        "appropriateness": "cueword.evaluation.metrics.appropriateness:Appropriateness",
        "bertscore": "cueword.evaluation.metrics.bertscore:BertScore",
        "embedding_average": "cueword.evaluation.metrics.embedding:EmbeddingAverage",
        "embedding_extrema": "cueword.evaluation.metrics.embedding:VectorExtrema",
        "embedding_greedy": "cueword.evaluation.metrics.embedding:GreedyMatching",
        "bleu": "cueword.evaluation.metrics.bleu:Bleu",
        "chrf": "cueword.evaluation.metrics.chrf:Chrf",
        "distinct_1": "cueword.evaluation.metrics.diversity:Distinct1",
        "distinct_2": "cueword.evaluation.metrics.diversity:Distinct2",
        "top10_share": "cueword.evaluation.metrics.diversity:TopTenShare",
        "echo_rate": "cueword.evaluation.metrics.surface:EchoRate",
        "unfinished_rate": "cueword.evaluation.metrics.internals:UnfinishedRate",
        "retrieved_rate": "cueword.evaluation.metrics.internals:RetrievedRate",
        "mean_idf": "cueword.evaluation.metrics.internals:MeanIdf",
        "mean_length": "cueword.evaluation.metrics.surface:MeanLength",
        "mean_vocabulary": "cueword.evaluation.metrics.internals:MeanVocabulary",
        "perplexity": "cueword.evaluation.metrics.internals:Perplexity",
        "cost": "cueword.evaluation.metrics.internals:Cost",
        "judge": "cueword.evaluation.metrics.judge:Judge",
        "ratings": "cueword.evaluation.metrics.ratings:Rating",
    },
)
