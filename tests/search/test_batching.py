"""Batches fit in memory, and their size changes no response."""

import tracemalloc

import numpy as np
import pytest
import torch

from cueword.core.errors import CuewordError
from cueword.models.batch import Posts
from cueword.search import responder
from cueword.search.bans import BannedWords
from cueword.search.pausing import on_pause
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from tests import toys

POSTS = toys.texts(20, 60, 9)


def with_room_for(posts, model, monkeypatch):
    """Stands in for a GPU's allocator."""
    encode = model.backbone.encode

    def limited(*arguments):
        if any(isinstance(each, Posts) and len(each.ids) > posts for each in arguments):
            raise torch.OutOfMemoryError
        return encode(*arguments)

    monkeypatch.setattr(model.backbone, "encode", limited)


def reranking():
    models = [toys.model(kind, 60, seed).requires_grad_(False) for seed, kind in enumerate(["cwdsv", "s2sa"])]
    return Responder(models[0], toys.vocabulary(60), SearchSettings(beam=3, max_length=8), models[1])


def ids(n_best):
    return [[each.ids for each in found] for found in n_best]


def test_search_and_reranking_go_on_in_smaller_batches_when_memory_runs_out(monkeypatch):
    respond = reranking()
    expected, cues = ids(respond(POSTS)), respond.first_cues(POSTS, 1)
    with_room_for(3, respond.model, monkeypatch)
    with_room_for(2, respond.reverse, monkeypatch)
    assert ids(respond(POSTS)) == expected
    assert [best[0][0] for best in respond.first_cues(POSTS, 1)] == [best[0][0] for best in cues]

    with_room_for(0, respond.model, monkeypatch)
    with pytest.raises(CuewordError, match="lacks the memory for one post"):
        respond(POSTS)


@pytest.mark.parametrize("search", [{}, {"top_p": 0.9}])
def test_a_gpus_batch_at_the_papers_vocabulary_has_under_a_gigabyte_of_logits(monkeypatch, search):
    size, hypotheses = 45_000, []
    respond = Responder(toys.model("s2sa", size), toys.vocabulary(size), SearchSettings(**search))
    monkeypatch.setattr(type(respond.model), "device", torch.device("cuda"))
    monkeypatch.setattr(responder, "lowered_precision", lambda *_: torch.no_grad())
    monkeypatch.setattr(Posts, "pad", lambda sources, device: sources)
    monkeypatch.setattr(responder.Sampler, "of", lambda *_: None)

    def search(model, sources, constraints, width, sampler):
        hypotheses.append(len(sources) * width)
        return [[None]] * len(sources)

    monkeypatch.setattr(responder, "beam_search", search)
    respond([[2]] * 10_000)
    assert 2**25 < max(hypotheses) * size * 4 < 2**30


def test_other_searches_may_run_at_every_pause():
    respond, nested = reranking(), []
    expected = ids(respond(POSTS))

    def search_again():
        with on_pause(lambda: None):
            nested.extend(ids(respond(POSTS[:1])))

    with on_pause(search_again):
        assert ids(respond(POSTS)) == expected
    assert len(nested) > 3 and all(each == expected[0] for each in nested)


def test_banned_words_take_memory_in_proportion_to_their_length():
    random, vocabulary = np.random.default_rng(0), toys.vocabulary(60)
    # U+FDFA is 18 characters once normalised.
    words = ["".join(map(chr, random.integers(0x4E00, 0x9FA5, 4))) + "\ufdfa" * 96 for _ in range(100)]
    tracemalloc.start()
    try:
        BannedWords(words, vocabulary)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 100 * 100 * 18 * 8


@pytest.mark.parametrize("search", [{"sampling": True}, {"distinct_openings": True}])
def test_a_post_is_encoded_once_for_all_of_its_samples_or_openings(search):
    model, encoded = toys.model("cwdsv", 60), []
    model.backbone.encoder.register_forward_hook(lambda _, __, result: encoded.append(len(result.states)))
    Responder(model, toys.vocabulary(60), SearchSettings(beam=5, max_length=4, **search))([[4, 9], [7]], samples=5)
    assert encoded == [2]
