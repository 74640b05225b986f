"""The discount on usual openings, against distributions taken from teacher forcing."""

import numpy as np
import pytest
import torch

from cueword.core.errors import CuewordError
from cueword.search.openings import usual_openings
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.text.ragged import Ragged
from cueword.training.batches import pair_log_probs
from tests import toys

SIZE, POSTS = 9, toys.texts(150, 9, 6)


def opening_chances(model, post, kind):
    (choice, _), *_ = model.force(toys.whole_batch([post], [[2]], kind))
    return torch.stack([choice.log_prob(torch.full((2,), each))[0] for each in range(SIZE)]).exp()


def usual_of(model):
    return usual_openings(model, Ragged.from_lists(POSTS))


@pytest.mark.parametrize("kind", ["s2sa", "cwdsv", "s2sa_pmi"])
def test_only_the_opening_is_discounted_and_by_the_mean_over_posts(kind):
    model, post = toys.model(kind, SIZE).requires_grad_(False), [4, 7]
    usual = torch.stack([opening_chances(model, each, kind) for each in POSTS]).mean(0)
    torch.testing.assert_close(usual_of(model).exp(), usual)

    weights = opening_chances(model, post, kind) / usual**0.8
    gains = (weights / weights.sum() / opening_chances(model, post, kind)).log().numpy()
    search = SearchSettings(opening_discount=0.8, max_length=3)
    (found,) = Responder(model, toys.vocabulary(SIZE), search, usual_openings=usual.log())([post], 1000)
    responses = [each.ids for each in found]
    openings = [max(ids) if kind == "cwdsv" else ids[0] for ids in responses]
    expected = pair_log_probs(model, toys.examples([post] * len(found), responses, kind)) + gains[openings]
    assert set(openings) == set(range(2, SIZE)) and np.ptp(gains[2:]) > 0.5
    assert [each.log_prob for each in found] == pytest.approx(expected, abs=1e-4)


def test_a_cue_that_every_post_favours_gives_way():
    model = toys.model("cwdsv", SIZE).requires_grad_(False)
    model.cue_bias[5] += 3

    def first_cues(discount):
        search = SearchSettings(opening_discount=discount)
        respond = Responder(model, toys.vocabulary(SIZE), search, usual_openings=usual_of(model))
        listed, greedy = respond.first_cues(POSTS, 1), respond(POSTS, 1)
        assert [cues[0][0] for cues in listed] == [found[0].cues[0] for found in greedy]
        return {cues[0][0] for cues in listed}

    assert first_cues(0) == {5} and len(first_cues(1)) > 3


def test_a_listed_vocabulary_is_discounted_and_keeps_finite_scores():
    model = toys.model("dvs2s", SIZE, content_words=1).requires_grad_(False)
    search = SearchSettings(opening_discount=2)
    respond = Responder(model, toys.vocabulary(SIZE), search, usual_openings=usual_of(model))
    answers = respond(POSTS[:9], 3)
    assert all(-np.inf < each.score <= 0 for found in answers for each in found)
    assert answers != Responder(model, toys.vocabulary(SIZE), SearchSettings())(POSTS[:9], 3)


def test_a_discount_without_the_usual_openings_is_refused():
    with pytest.raises(CuewordError, match="opening_discount needs a bundle"):
        Responder(toys.model("s2sa", SIZE), toys.vocabulary(SIZE), SearchSettings(opening_discount=1))
