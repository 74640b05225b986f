"""Forced cues, banned words, sampling and first cues, judged on the text and by the models' own probabilities."""

import re
from collections import Counter
from itertools import pairwise

import pyarrow as pa
import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from cueword.core.errors import CuewordError
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.text.vocabulary import VOCABULARY_SCHEMA, Vocabulary
from cueword.text.words import join_words
from cueword.training.batches import pair_log_probs
from tests import toys

EOS, UNK = 0, 1
# Most words here can be spelt in several ways.
TOKENS = [
    "</s>",
    "<unk>",
    "喜",
    "欢",
    "a@@",
    "喜@@",
    "b",
    ", ",
    "喜欢",
    "不喜",
    "a",
    "ab",
    "欢喜",
    "b@@",
    "不",
    "A",
    "ba",
]
VOCABULARY = Vocabulary(
    pa.Table.from_pylist(
        [
            {"text": text.removesuffix("@@"), "continues": "@@" in text, "whole": "@@" not in text and place > UNK}
            | {"count": 1, "df": 1, "idf": 1.0}
            for place, text in enumerate(TOKENS)
        ],
        VOCABULARY_SCHEMA,
    )
)
WHOLE = [place for place, token in enumerate(TOKENS) if place > UNK and "@@" not in token]

words = st.lists(
    st.integers(2, len(TOKENS) - 1), min_size=1, max_size=3
)  # the last token may leave its word unfinished
bans = st.lists(
    st.sampled_from(["喜欢", "欢喜欢", "不喜欢", "喜", "ab", "a", "A B", "aab", "b,", "不a", "ｂａ"]), max_size=3
)
searches = st.fixed_dictionaries(
    {
        "beam": st.integers(1, 5),
        "max_length": st.integers(4, 9),
        "min_length": st.integers(1, 3),
        "block_ngram": st.integers(0, 3),
        "distinct_openings": st.booleans(),
    },
    optional={"top_k": st.integers(1, 4), "top_p": st.floats(0.3, 1)},
)


def text(ids):
    return join_words(VOCABULARY.words(ids))


def holds(response, word):
    """Latin letters as whole words, anything else anywhere, whatever the case and the spaces."""
    word = word.lower().translate(str.maketrans("ａｂ", "ab"))
    pattern = re.sub(r"[a-z]+", r"(?<![a-z])\g<0>(?![a-z])", word)
    pattern = re.sub(r"(?<=[^\x00-\x7f,])|(?<=,)|(?<=\(\?!\[a-z\]\))", " *", pattern.replace(" ", ""))
    return bool(re.search(pattern, response.lower()))


def responder(kind, weights, forced=(), **search):
    model = toys.model(kind, len(TOKENS), weights, spread=1.0).requires_grad_(False)
    return Responder(model, VOCABULARY, SearchSettings(**search), forced=forced)


@settings(max_examples=150, deadline=None)
@given(st.integers(0, 50), words, bans, searches)
def test_a_forced_word_always_appears_and_a_banned_word_never_does(seed, forced, banned, search):
    try:
        respond = responder("cwdsv", seed, forced, banned_words=tuple(banned), **search)
    except CuewordError:
        assert any(holds(text(forced), word) for word in banned)
        assume(False)
    for found in respond([[2, 6], [11]], samples=search["beam"]):
        assert found
        for each in found:
            assert any(
                each.ids[at : at + len(forced)] == forced and (at == 0 or each.ids[at - 1] in WHOLE)
                for at in range(len(each.ids))
            )
            assert not any(holds(text(each.ids), word) for word in banned)
            assert len(each.ids) <= search["max_length"]
            assert all(token <= cue for token, cue in zip(each.ids, each.cues, strict=False))
            assert len(each.cues) == len(each.vocabulary_sizes) == len(each.ids) + each.finished


@settings(max_examples=100, deadline=None)
@given(st.sampled_from(["s2sa", "cwdsv", "s2sa_pmi", "dvs2s"]), st.integers(0, 50), bans.filter(bool), searches)
def test_no_kind_of_model_says_a_banned_word(kind, seed, banned, search):
    for found in responder(kind, seed, banned_words=tuple(banned), **search)([[2, 6], [11]], samples=3):
        assert not any(holds(text(each.ids), word) for each in found for word in banned)


def test_a_ban_takes_away_just_the_responses_that_hold_the_word():
    def responses(*banned):
        respond = responder("s2sa", 0, max_length=3, banned_words=banned)
        respond.model.token_bias[EOS] += 40  # so that the beam prunes no ending
        return {text(each.ids) for each in respond([[2]], 1000)[0]}

    free, limited = responses(), responses("喜欢", "ab")
    assert {"不喜欢", "ab", "aba"} <= free
    assert {"a b", "欢喜", "aba"} <= limited
    # A word that ends in a banned token goes with it.
    assert free - limited == {each for each in free if holds(each, "喜欢") or holds(each, "ab")} | {"aab", "bab"}


def test_a_common_forced_word_does_not_confine_the_rest_of_the_response():
    model = toys.model("cwdsv", 50).requires_grad_(False)
    model.say_cue_now.bias += 6
    model.cue_bias[[40, EOS]] += torch.tensor([9.0, 18.0])
    (free,), (forced,) = (
        Responder(model, toys.vocabulary(50), SearchSettings(block_ngram=1), forced=word)([[7]], 1)[0]
        for word in ((), [3])
    )
    assert free.ids == [40]
    assert (forced.ids, forced.cues, forced.finished) == ([40, 3], [40, 3, EOS], True)


def test_a_cue_that_cannot_fit_is_refused():
    with pytest.raises(CuewordError, match="3 tokens long, and a response at most 2"):
        responder("cwdsv", 0, [2, 3, 2], max_length=3)


def first_token_chances(model):
    ((choice, _),) = model.force(toys.whole_batch([[5]], [[2]], "s2sa"))
    logits = choice.prefixes.features[0] @ model.embedding.weight.T + model.token_bias
    return logits.index_fill(0, torch.tensor([EOS, UNK]), -torch.inf)


@pytest.mark.parametrize(("top_k", "top_p", "temperature"), [(0, 1, 1), (3, 1, 1), (0, 0.7, 1), (6, 0.9, 2.0)])
def test_draws_follow_the_truncated_distribution(top_k, top_p, temperature):
    from scipy.stats import chisquare
    from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

    model = toys.model("s2sa", 12).requires_grad_(False)
    logits = first_token_chances(model)[None]
    for warp in (TemperatureLogitsWarper(float(temperature)), TopKLogitsWarper(top_k or 12), TopPLogitsWarper(top_p)):
        logits = warp(None, logits)
    expected = {token: chance for token, chance in enumerate(logits.double().softmax(1)[0].tolist()) if chance}

    search = SearchSettings(sampling=True, top_k=top_k, top_p=top_p, temperature=temperature, max_length=2)
    drawn = Counter(each.ids[0] for each in Responder(model, toys.vocabulary(12), search)([[5]], samples=2000)[0])
    assert set(drawn) == set(expected)
    assert chisquare([drawn[token] for token in expected], [2000 * p for p in expected.values()]).pvalue > 0.001


@pytest.mark.parametrize("kind", ["s2sa", "cwdsv", "s2sa_pmi", "dvs2s"])
def test_a_sample_depends_on_the_seed_and_the_post_alone(kind):
    posts = toys.texts(8, len(TOKENS), 5)

    def drawn(posts, samples=1, seed=1):
        return [found[0].ids for found in responder(kind, 0, top_p=0.95, seed=seed)(posts, samples=samples)]

    assert drawn(posts) == drawn(posts, samples=3) == [drawn([post])[0] for post in posts] == drawn(posts[::-1])[::-1]
    assert drawn(posts) != drawn(posts, seed=2)


def test_drawing_from_the_top_one_is_greedy_search():
    posts = toys.texts(8, len(TOKENS), 5)
    assert responder("cwdsv", 3, top_k=1)(posts) == responder("cwdsv", 3)(posts, 1)


@pytest.mark.parametrize("search", [{"forced": [5, 3]}, {"banned_words": ("喜欢",)}, {"distinct_openings": True}])
def test_steering_does_not_tie_a_response_to_its_batch(search):
    respond, posts = responder("cwdsv", 1, block_ngram=2, beam=3, **search), toys.texts(16, len(TOKENS), 6)
    alone = [[each.ids for each in respond([post])[0]] for post in posts]
    assert [[each.ids for each in found] for found in respond(posts)] == alone


def test_each_of_the_likeliest_first_cues_gets_one_response():
    model = toys.model("cwdsv", 30).requires_grad_(False)
    model.say_cue_now.bias += 4
    model.cue_bias[EOS] += 4
    respond = Responder(model, toys.vocabulary(30), SearchSettings(distinct_openings=True))
    (found,), (likely,) = respond([[5, 9]], 6), respond.first_cues([[5, 9]], 6)

    (cue_choice, _), _ = model.force(toys.whole_batch([[5, 9]], [[2]]))
    chances = {cue: cue_choice.log_prob(torch.full((2,), cue))[0].exp().item() for cue in range(2, 30)}
    assert dict(likely) == pytest.approx(dict(Counter(chances).most_common(6)))
    assert sorted(each.cues[0] for each in found) == sorted(cue for cue, _ in likely)
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    rescored = pair_log_probs(model, toys.examples([[5, 9]] * 6, [each.ids for each in found]))
    assert [each.log_prob for each in found] == pytest.approx(rescored, abs=1e-4)


@pytest.mark.parametrize("kind", ["s2sa", "s2sa_pmi", "dvs2s"])
def test_without_a_chain_of_cues_each_of_the_likeliest_first_tokens_gets_one_response(kind):
    model = toys.model(kind, 12).requires_grad_(False)
    model.token_bias[EOS] += 4
    (found,) = Responder(model, toys.vocabulary(12), SearchSettings(distinct_openings=True))([[5]], 4)
    ((choice, _),) = model.force(toys.whole_batch([[5]], [[2]], kind))
    likeliest = sorted(range(2, 12), key=lambda token: -choice.log_prob(torch.full((2,), token))[0])[:4]
    assert sorted(each.ids[0] for each in found) == sorted(likeliest)


def test_more_ranks_than_cues_gives_as_many_responses_as_there_are_cues():
    model = toys.model("cwdsv", 4).requires_grad_(False)
    model.say_cue_now.bias += 4
    model.cue_bias[EOS] += 4
    (found,) = Responder(model, toys.vocabulary(4), SearchSettings(distinct_openings=True))([[2]], 9)
    assert sorted(each.cues[0] for each in found) == [2, 3]


@settings(max_examples=40, deadline=None)
@given(st.integers(0, 50), st.integers(1, 14), st.integers(0, 3), st.sampled_from([{}, {"top_k": 3}]))
def test_cwdsv_reaches_the_minimum_length_however_soon_its_cues_would_fall(seed, shortest, block, sampling):
    model = toys.model("cwdsv", 40, seed).requires_grad_(False)
    model.say_cue_now.bias += 8
    model.cue_bias -= 3 * torch.arange(40)
    search = SearchSettings(min_length=shortest, block_ngram=block, **sampling)
    for best, *_ in Responder(model, toys.vocabulary(40), search)([[5], [9, 2]], 1):
        assert len(best.ids) >= shortest


@settings(max_examples=40, deadline=None)
@given(st.integers(0, 50), st.integers(1, 14), st.sampled_from([{}, {"top_k": 3}]))
def test_where_no_token_may_come_twice_cwdsv_chooses_no_cue_that_it_cannot_say(seed, shortest, sampling):
    model = toys.model("cwdsv", 20, seed).requires_grad_(False)
    model.cue_bias -= torch.arange(20)
    search = SearchSettings(min_length=shortest, block_ngram=1, **sampling)
    for best, *_ in Responder(model, toys.vocabulary(20), search)([[5], [9, 2]], 1):
        assert best.finished and len(set(best.ids)) == len(best.ids) >= shortest


@pytest.mark.parametrize(("block", "word"), [(1, [9, 9]), (1, [3, 3, 2]), (2, [9, 9, 9]), (3, [4, 9, 4, 9, 4, 9])])
def test_a_forced_word_may_repeat_what_blocking_forbids(block, word):
    model = toys.model("cwdsv", 12).requires_grad_(False)
    model.say_cue_now.bias += 6
    model.cue_bias[EOS] += 6
    search = SearchSettings(block_ngram=block, min_length=2)
    for best, *_ in Responder(model, toys.vocabulary(12), search, forced=word)(toys.texts(5, 12, 4)):
        assert best.finished and any(best.ids[at : at + len(word)] == word for at in range(len(best.ids)))


@pytest.mark.parametrize("max_length", [3, 4, 9])
def test_a_forced_word_that_ends_inside_a_longer_word_is_never_cut_off(max_length):
    model = toys.model("cwdsv", 12).requires_grad_(False)
    model.token_bias[[3, 4]] += 30  # it would rather not finish the word
    search = SearchSettings(max_length=max_length, block_ngram=0)
    for found in Responder(model, toys.vocabulary(12, [3, 4, 8, 9]), search, forced=[9, 8])(toys.texts(5, 12, 4), 1):
        assert all((9, 8) in pairwise(each.ids) for each in found)
