from random import Random

import numpy as np
import torch
from statsmodels.api import GLM, families

from cueword.corpus.dialogue import Example
from cueword.evaluation.appropriateness import adaptation
from cueword.evaluation.appropriateness.association import learn_association
from cueword.evaluation.appropriateness.corruptions import planted
from cueword.evaluation.appropriateness.heads import GENERIC, KINDS, REAL, fit_heads
from cueword.evaluation.appropriateness.scorer import Scorer
from cueword.evaluation.appropriateness.settings import ScorerSettings
from tests.evaluation.synthetic import write_tiny_bert


def topical_pairs(count, seed):
    """A post and its response share no word, so only a corpus can tell which belong together."""
    random = Random(seed)
    topics = [random.randrange(30) for _ in range(count)]
    return [
        (f"ask{n} p{random.randrange(200)} q{random.randrange(9)}.", f"say{n} r{random.randrange(50)}.") for n in topics
    ]


def test_the_association_learns_what_goes_with_what():
    association = learn_association(topical_pairs(5000, seed=1))
    posts, responses = zip(*topical_pairs(300, seed=2), strict=True)
    assert (association(posts, responses) > association(posts, responses[::-1])).float().mean() > 0.9
    assert learn_association([])(posts, responses).eq(0).all()


def test_no_response_gets_more_credit_for_its_association_than_a_usual_reply():
    posts, replies = zip(*topical_pairs(301, seed=2), strict=True)
    association = learn_association(topical_pairs(5000, seed=1))
    free, capped = association(posts, replies), association.capped(posts, replies)(posts, replies)
    np.testing.assert_allclose(capped, np.minimum(free.numpy(), np.median(free)))


def test_a_decoy_is_on_topic_and_answers_another_post():
    posts, replies = ["ask1 p1.", "ask1 p1.", "ask1 p2.", "ask2 p3.", "ask2 p4."], [f"say{n}." for n in "11122"]
    replies = [f"r{place} {reply}" for place, reply in enumerate(replies)]
    nearest = learn_association(topical_pairs(5000, seed=1)).nearest(posts, replies, 5)
    assert nearest[:2] == [replies[2]] * 2 and nearest[2] in replies[:2] and nearest[3:] == [replies[4], replies[3]]
    assert learn_association([]).nearest(posts, replies, 5) == []
    assert planted("是火锅！", "我去学校", Random(0)) == "我去火锅"


def test_a_large_corpus_teaches_what_bert_cannot_read(tmp_path):
    settings = ScorerSettings(str(write_tiny_bert(tmp_path / "bert", "a")), "none", "none", pairs=150)
    adaptation.adapt((Example([], *pair) for pair in topical_pairs(6000, seed=1)), "en", settings).save(tmp_path / "s")
    posts, responses = zip(*topical_pairs(100, seed=2), strict=True)
    scores = Scorer.load(tmp_path / "s", settings).score([[]] * 200, posts * 2, responses + responses[::-1])
    assert (scores[:100] > scores[100:]).mean() > 0.85


def test_what_is_drawn_from_a_corpus(monkeypatch):
    monkeypatch.setattr(adaptation, "fit", lambda corpus, *_: corpus)
    pairs = [*topical_pairs(6000, seed=1), *((f"post {n}", "Me too") for n in range(900))]
    pairs += [(f"echo {n}", f"echo {n}") for n in range(900)]
    corpus = adaptation.adapt((Example([], *pair) for pair in pairs), "en", ScorerSettings(pairs=200))
    assert len(corpus.sample) == 200 and corpus.commonest[0] == "me too."
    assert all(replies[0].startswith("say") for _, replies in corpus.sample)
    assert not {turns[-1] for turns, _ in corpus.sample} & {post for post, _ in corpus.others}
    long = [Example([], f"{n} " + "long " * 500, f"{n}th " + "reply " * 500) for n in range(100)]
    assert len(adaptation.adapt(long, "en", ScorerSettings(pairs=90)).sample) == 90 * 64 // (3 * 96)


def test_a_head_is_the_penalised_logistic_regression_that_statsmodels_finds():
    kinds = torch.tensor(KINDS).repeat(200)
    features = torch.randn(1200, 7, generator=torch.Generator().manual_seed(0)) * 3 + kinds[:, None]
    rows = (kinds == REAL) | (kinds == GENERIC)
    inputs = features[rows, :2].double().numpy()
    inputs = np.c_[(inputs - inputs.mean(0)) / (inputs.std(0, ddof=1) + 1e-3), np.ones(400)]
    model = GLM((kinds[rows] == GENERIC).double().numpy(), inputs, families.Binomial())
    theirs = inputs @ model.fit_regularized(alpha=np.array([100, 100, 1]) / 400, L1_wt=0).params
    head = fit_heads(features, kinds)[2]
    np.testing.assert_allclose(features[rows] @ head[:-1] + head[-1], theirs, atol=1e-3)
