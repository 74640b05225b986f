"""Every metric by its name in reports/metrics.json, in the order in which tables show them."""

from dataclasses import dataclass
from typing import Literal

BERT_LAYERS = range(1, 25)  # `bertscore.layers` chooses among these; large models have 24


@dataclass(frozen=True)
class Metric:
    label: str
    better: Literal["higher", "lower", "neither"]
    # Two runs' scores are comparable when these parts of their signatures are equal.
    depends_on: tuple[str, ...] = ("test_set",)
    # Whether per-post scores are kept, and so whether it has an interval and a paired test.
    tested: bool = True


_BERT = ("test_set", "bert")
_WORDS = ("test_set", "tokenisation")
_VECTORS = (*_WORDS, "vectors")
_VOCABULARY = (*_WORDS, "vocabulary")

RATED = {  # by people, so only the runs that have ratings have these
    "sensibleness": Metric("Sensibleness", "higher"),
    "specificity": Metric("Specificity", "higher"),
    "ssa": Metric("SSA", "higher"),
    "kappa_sensibleness": Metric("κ, sensibleness", "neither", tested=False),
    "kappa_specificity": Metric("κ, specificity", "neither", tested=False),
}

METRICS: dict[str, Metric] = {
    **{f"bertscore_l{layer}": Metric(f"BERTScore L{layer}", "higher", _BERT) for layer in BERT_LAYERS},
    "embedding_average": Metric("Embedding Average", "higher", _VECTORS),
    "embedding_extrema": Metric("Vector Extrema", "higher", _VECTORS),
    "embedding_greedy": Metric("Greedy Matching", "higher", _VECTORS),
    "bleu": Metric("BLEU", "higher"),
    "distinct_1": Metric("Distinct-1", "higher", _WORDS),
    "distinct_2": Metric("Distinct-2", "higher", _WORDS),
    "top10_share": Metric("Top-ten share", "lower"),
    "echo_rate": Metric("Echo rate", "lower"),
    "unfinished_rate": Metric("Unfinished rate", "lower"),
    "mean_idf": Metric("Mean idf", "neither", _VOCABULARY),
    "mean_length": Metric("Mean length", "neither", _WORDS),
    "mean_vocabulary": Metric("Mean vocabulary", "neither"),
    "perplexity": Metric("Perplexity", "lower", _VOCABULARY),
    "flops": Metric("FLOPs", "lower", tested=False),
    "activations": Metric("Activations", "lower", tested=False),
    **RATED,
}
