import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sacrebleu import CHRF

from cueword.evaluation.metric import Example
from cueword.evaluation.metrics.chrf import Chrf

TEXT = st.text("我你好aA ,", max_size=10)
CORPUS = st.lists(st.tuples(TEXT, st.lists(TEXT, min_size=1, max_size=3)), min_size=1, max_size=6)


def sacrebleus(corpus):
    streams = [[[*references, None, None][place] for _, references in corpus] for place in range(3)]
    return CHRF().corpus_score([response for response, _ in corpus], streams).score / 100


@settings(deadline=None, max_examples=100, derandomize=True)
@given(CORPUS)
@example([("今天天气真好", ["真好", "今天天气很好啊"]), ("see you at the lake.", ["See you at the lake, then."])])
@example([("", ["好"])])
def test_chrf_is_sacrebleus_corpus_score_of_each_resample(corpus):
    counts = np.array([Chrf().score(Example([], "", *each)) for each in corpus], float)
    assert counts.shape[1] == len(Chrf.statistics)
    resamples = [list(range(len(corpus))), [0, 0, -1]]
    ours = Chrf().combine(np.array([counts[posts].sum(0) for posts in resamples]).T)
    assert ours == pytest.approx([sacrebleus([corpus[post] for post in posts]) for posts in resamples], abs=1e-12)
