import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sacrebleu import BLEU

from cueword.evaluation.metric import Example
from cueword.evaluation.metrics.bleu import Bleu

TEXT = st.text("我你好aA ,", max_size=10)
CORPUS = st.lists(st.tuples(TEXT, st.lists(TEXT, min_size=1, max_size=3)), min_size=1, max_size=6)


@settings(deadline=None, max_examples=200, derandomize=True)
@pytest.mark.parametrize("lowercase", [True, False])
@given(CORPUS)
@example([("今天天气真好", ["今天天气很好啊", "真好"]), ("see you at the lake.", ["See you at the lake, then."])])
@example([("好天今气", ["今天天气很好啊"])])  # no bigram matches, so three orders are smoothed
def test_bleu_is_sacrebleus_corpus_score(lowercase, corpus):
    bleu = Bleu(lowercase)
    ours = bleu.combine(np.sum([bleu.score(Example([], "", *each)) for each in corpus], axis=0))
    streams = [[[*references, None, None][place] for _, references in corpus] for place in range(3)]
    theirs = BLEU(lowercase, tokenize="zh").corpus_score([response for response, _ in corpus], streams).score
    assert 100 * ours == pytest.approx(theirs, abs=1e-9)
