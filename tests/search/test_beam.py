import itertools

import pytest
import torch

from cueword.core.errors import CuewordError
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.training.batches import pair_log_probs
from tests import toys

EOS, UNK = 0, 1
KINDS = ["s2sa", "cwdsv", "s2sa_pmi", "dvs2s"]


def responder(kind, size, seed=0, continuing=(), network=None, **settings):
    model = toys.model(kind, size, seed, **network or {})
    if size > 20:  # as in a trained model: low ids are likelier, and cues get said
        for name, bias in model.named_parameters():
            if name in ("token_bias", "cue_bias"):
                bias.data -= 1.5 * torch.arange(1, size + 1).log()
    return Responder(model.requires_grad_(False), toys.vocabulary(size, continuing), SearchSettings(**settings))


def ngrams(ids, size):
    return list(zip(*(ids[shift:] for shift in range(size)), strict=False))


def permitted(ids, continuing, settings):
    grams = ngrams(ids, settings.block_ngram)
    return len(ids) >= settings.min_length and ids[-1] not in continuing and len(set(grams)) == len(grams)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("block", "min_length"), [(3, 1), (2, 2), (1, 1), (0, 3)])
@pytest.mark.parametrize("kind", ["s2sa", "cwdsv", "s2sa_pmi"])
def test_a_wide_beam_finds_every_permitted_response_in_the_exhaustive_order(kind, block, min_length, seed):
    respond = responder(kind, 5, seed, continuing=[3], max_length=5, block_ngram=block, min_length=min_length)
    every = [list(ids) for length in range(1, 5) for ids in itertools.product([2, 3, 4], repeat=length)]
    every = [ids for ids in every if permitted(ids, [3], respond.settings)]
    log_probs = pair_log_probs(respond.model, toys.examples([[4, 2]] * len(every), every, kind))
    scores = {tuple(ids): log_prob / (len(ids) + 1) for ids, log_prob in zip(every, log_probs, strict=True)}

    (found,) = respond([[4, 2]], 1000)
    assert tuple(found[0].ids) == max(scores, key=scores.get)
    assert {tuple(each.ids): each.score for each in found} == pytest.approx(scores, abs=1e-5)
    assert len(found) == len(scores)


def plain_beam(model, post, width, steps):
    """The two-stage search on lists, with each distribution taken from teacher forcing."""

    def options(ids, cues, cue):
        """The distribution of the next cue, or given `cue`, of the next token."""
        pairs = toys.examples([post], [ids])
        pairs.cues.values[:] = [*cues, cue or EOS]
        choice, _ = model.force(pairs.batch(torch.arange(1).numpy(), toys.CPU))[cue is not None]
        everything = (choice.log_prob(torch.full((len(ids) + 1,), id))[-1].item() for id in range(model.size))
        return dict(enumerate(everything))

    live, finished = [(0.0, [], [])], []
    for _ in range(steps):
        cued = []
        for score, ids, cues in live:
            if ids and ids[-1] != cues[-1]:
                cued.append((score, ids, [*cues, cues[-1]]))
                continue
            allowed = [EOS, *range(2, cues[-1] + 1)] if ids else range(2, model.size)
            chances = options(ids, cues, None)
            cued += [(score + chances[cue], ids, [*cues, cue]) for cue in allowed]
        grown = []
        for score, ids, cues in sorted(cued, reverse=True)[:width]:
            chances = options(ids, cues[:-1], cues[-1])
            grown += [(score + chances[token], [*ids, token], cues) for token in range(2, cues[-1] + 1) or [EOS]]
        best = sorted(grown, reverse=True)[:width]
        finished += [each for each in best if each[1][-1] == EOS]
        if not (live := [each for each in best if each[1][-1] != EOS]) or len(finished) >= width:
            break
    return [ids[:-1] for score, ids, _ in sorted(finished, key=lambda each: -each[0] / len(each[1]))]


@pytest.mark.parametrize(("seed", "width"), [(0, 2), (1, 3), (2, 4), (3, 5)])
def test_a_narrow_beam_prunes_after_each_stage(seed, width):
    respond = responder("cwdsv", 8, seed, max_length=10, block_ngram=0)
    respond.model.say_cue_now.bias += 2
    respond.model.cue_bias[EOS] += 2
    expected = plain_beam(respond.model, [5, 3], width, 10)
    assert expected
    assert [each.ids for each in respond([[5, 3]], width)[0]] == expected


@pytest.mark.parametrize("network", [{}, {"cell": "gru", "decoder_layers": 3}])
@pytest.mark.parametrize("kind", ["s2sa", "cwdsv", "s2sa_pmi"])
def test_rescoring_a_response_gives_its_search_score(kind, network):
    respond, posts = responder(kind, 5000, network=network, min_length=3), toys.texts(12, 5000, 9)
    found = [
        (post, each) for post, best in zip(posts, respond(posts, 6), strict=True) for each in best if each.finished
    ]
    assert len(found) > 20
    pairs = toys.examples([post for post, _ in found], [each.ids for _, each in found], kind)
    assert [each.log_prob for _, each in found] == pytest.approx(pair_log_probs(respond.model, pairs), abs=2e-4)
    if kind != "s2sa":
        assert [each.cues for _, each in found] == pairs.cues.to_lists()
    if kind == "cwdsv":
        assert all(each.vocabulary_sizes == [max(cue, 1) for cue in each.cues] for _, each in found)


def test_top_choices_are_those_of_a_full_softmax_when_rare_tokens_win():
    model = toys.model("s2sa", 7000).requires_grad_(False)
    batch = toys.whole_batch(toys.texts(5, 7000, 4), toys.texts(5, 7000, 4, seed=1))
    ((choice, _),) = model.force(batch)
    banned = torch.arange(7000) % 3 == 0
    plain = (choice.prefixes.features @ model.embedding.weight.T + model.token_bias).log_softmax(1)
    torch.testing.assert_close(choice.top(9, banned), tuple(plain.masked_fill(banned, -torch.inf).topk(9)))


@pytest.mark.parametrize("width", [1, 4])
@pytest.mark.parametrize("kind", KINDS)
def test_batched_decoding_equals_one_at_a_time(kind, width):
    network = {"spread": 0.9, "embedding": 16} | ({"content_words": 30} if kind == "dvs2s" else {})
    respond = responder(kind, 700, continuing=range(3, 700, 3), network=network, max_length=8)
    posts = [*toys.texts(24, 700, 15), [], [UNK]]
    together, alone = respond(posts, width), [respond([post], width)[0] for post in posts]
    for batched, single in zip(together, alone, strict=True):
        assert [(each.ids, each.cues) for each in batched] == [(each.ids, each.cues) for each in single]
        assert [each.score for each in batched] == pytest.approx([each.score for each in single], abs=1e-4)
    assert len({tuple(best.ids) for best, *_ in together}) > 2


@pytest.mark.parametrize("kind", KINDS)
def test_responses_keep_the_rules_against_the_models_wishes(kind):
    continuing = range(3, 40, 2)
    respond = responder(kind, 40, continuing=continuing, min_length=5, max_length=20)
    for name, bias in respond.model.named_parameters():
        if name in ("token_bias", "cue_bias"):
            bias[[EOS, UNK, 3]] += 4
    found = [each for hypotheses in respond(toys.texts(10, 40, 5), 8) for each in hypotheses if each.finished]
    assert found
    assert all(permitted(each.ids, continuing, respond.settings) and UNK not in each.ids for each in found)


def test_with_none_finished_the_best_live_one_is_cut_to_a_whole_word():
    respond = responder("s2sa", 6, continuing=[3], max_length=4, block_ngram=1)
    respond.model.token_bias += torch.tensor([-99, 0, 60, 0, 40, 20])
    ((best,),) = respond([[2]], 1)
    assert (best.ids, best.finished) == ([2, 4, 5], False)  # the fourth token was the half word


def test_a_dead_end_gives_the_last_live_hypothesis():
    ((best,),) = responder("cwdsv", 3, min_length=9, max_length=20)([[2]], 3)
    assert (best.ids, best.finished) == ([2, 2, 2], False)  # a fourth would repeat the trigram


def test_the_authors_options_limit_cues_and_divide_by_distinct_ids():
    free, limited = (
        responder("cwdsv", 15, **options) for options in ({}, {"max_cue_idf": 0.4, "normalise_by": "distinct_ids"})
    )
    assert max(max(each.cues) for each in free([[7]])[0]) >= 4
    for each in limited([[7]])[0]:
        assert max(each.cues) < 4
        assert each.score == pytest.approx(each.log_prob / len({*each.ids, EOS}))


def test_the_authors_options_leave_the_baselines_alone():
    options = {"max_cue_idf": 0.4, "normalise_by": "distinct_ids", "min_length": 6}
    assert responder("s2sa_pmi", 8, **options)([[7]]) == responder("s2sa_pmi", 8, min_length=6)([[7]])


def test_the_pmi_cue_is_the_best_sum_over_the_posts_distinct_tokens():
    respond = responder("s2sa_pmi", 12)
    assert [best.cues[0] for best, *_ in respond([[4, 4, 4, 6], [9], [11, 2]], 2)] == [6, 9, 11]


def test_a_long_post_loses_its_start_and_a_bad_beam_refused():
    respond = responder("s2sa", 30, max_post_length=3)
    assert respond([[5, 6, 7, 8, 9]]) == respond([[7, 8, 9]])
    with pytest.raises(CuewordError, match="beam must be from 1"):
        respond([[5]], 0)


@pytest.mark.parametrize("weight", [0.0, 0.4, 1.0])
def test_mmi_mixes_the_two_directions(weight):
    plain, reverse, posts = responder("s2sa", 60), toys.model("s2sa", 60, seed=1), toys.texts(10, 60, 6)
    reranked = Responder(plain.model, plain.vocabulary, SearchSettings(mmi_weight=weight), reverse)(posts)
    changed = 0
    for post, n_best, (best, *_) in zip(posts, plain(posts), reranked, strict=True):
        backward = [pair_log_probs(reverse, toys.examples([each.ids], [post]))[0] / (len(post) + 1) for each in n_best]
        scores = [(1 - weight) * each.score + weight * back for each, back in zip(n_best, backward, strict=True)]
        assert best.ids == n_best[scores.index(max(scores))].ids
        assert best.score == pytest.approx(max(scores), abs=1e-5)
        changed += best.ids != n_best[0].ids
    assert (changed > 0) == (weight > 0)  # with λ = 0, MMI returns S2SA's response


def test_a_reverse_model_predicts_the_post_without_its_context():
    plain, reverse = responder("s2sa", 60), toys.model("s2sa", 60, seed=1)
    (found,) = Responder(plain.model, plain.vocabulary, plain.settings, reverse)([[9, 4, EOS, 30, EOS, 7, 5]])
    expected = pair_log_probs(reverse, toys.examples([each.ids for each in found], [[7, 5]] * len(found))) / 3
    assert [each.score for each in found] == pytest.approx(expected, abs=1e-5)
