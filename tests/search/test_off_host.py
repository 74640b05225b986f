"""The branches that a GPU takes, run without one: on the CPU for their results, and on `meta` for their waits."""

import pytest
import torch

from cueword.core import devices
from cueword.models.batch import Posts
from cueword.search import beam, responder
from cueword.search.constraints import Constraints
from cueword.search.responder import Responder
from cueword.search.sampling import Attempt, Sampler
from cueword.search.settings import SearchSettings
from cueword.text.ragged import Ragged
from tests import toys

KINDS = ["s2sa", "cwdsv", "s2sa_pmi", "dvs2s"]
STEERED = [("cwdsv", {"top_p": 0.9}, ()), ("cwdsv", {"distinct_openings": True}, ()), ("cwdsv", {}, (300, 9))]
SIZE = 1500


def zipf_model(kind):
    model = toys.model(kind, SIZE, embedding=16).requires_grad_(False)
    for name, bias in model.named_parameters():
        if name in ("token_bias", "cue_bias"):
            bias -= torch.arange(1, SIZE + 1).log()
    return model


@pytest.mark.parametrize(("kind", "search", "forced"), [*((kind, {}, ()) for kind in KINDS), *STEERED])
def test_responses_are_the_same_when_the_host_seldom_looks(monkeypatch, kind, search, forced):
    settings, posts = SearchSettings(beam=4, max_length=11, **search), toys.texts(12, SIZE, 9)
    respond = Responder(zipf_model(kind), toys.vocabulary(SIZE, range(5, SIZE, 5)), settings, forced=forced)
    expected = respond(posts)
    monkeypatch.setattr(devices, "HOST", "elsewhere")
    for found, wanted in zip(respond(posts), expected, strict=True):
        assert [(each.ids, each.cues, each.finished) for each in found] == [(e.ids, e.cues, e.finished) for e in wanted]
        assert [each.score for each in found] == pytest.approx([each.score for each in wanted], abs=1e-4)
    assert len({len(best.ids) for best, *_ in expected}) > 1 or kind != "cwdsv"


@pytest.mark.parametrize(("cell", "kind"), [("lstm", "cwdsv"), ("gru", "s2sa")])
def test_gradients_are_the_same_too(monkeypatch, cell, kind):
    model = toys.model(kind, SIZE, cell=cell).double()
    batch = toys.whole_batch(toys.texts(9, SIZE, 7), toys.texts(9, SIZE, 7, seed=1), kind)
    expected = torch.autograd.grad(model.log_probs(batch).sum(), list(model.parameters()))
    monkeypatch.setattr(devices, "HOST", "elsewhere")
    torch.testing.assert_close(torch.autograd.grad(model.log_probs(batch).sum(), list(model.parameters())), expected)


@pytest.mark.parametrize(("kind", "search", "forced"), [*((kind, {}, ()) for kind in KINDS), *STEERED])
def test_no_step_reads_a_value_between_looks(monkeypatch, kind, search, forced):
    """A meta tensor has a shape and no values, so whatever would wait for a GPU raises."""
    meta, settings = torch.device("meta"), SearchSettings(max_length=4, **search)
    model, posts = zipf_model(kind).to(meta), [[4, 9], [7]]
    if kind == "s2sa_pmi":  # it looks its cue up once for each post, before the first step
        monkeypatch.setattr(model, "per_post", lambda *_: (torch.zeros(2, dtype=torch.long, device=meta),))
    monkeypatch.setattr(beam, "_is_time_to_look", lambda *_: False)
    monkeypatch.setattr(beam.FinishedHypotheses, "results", lambda finished: finished._unread)
    constraints = Constraints(settings, toys.vocabulary(SIZE), meta, kind == "cwdsv", forced)
    sampler = Sampler.of([Attempt(post) for post in posts], settings, model.stages[0], meta)
    width = 1 if settings.samples else 3
    steps = beam.beam_search(model, Posts.pad(Ragged.from_lists(posts), meta), constraints, width, sampler)
    assert [step.paths.shape[:2] for step in steps] == [(2 * width, length) for length in range(2, 6)]


@pytest.mark.parametrize("kind", KINDS)
def test_bfloat16_search_scores_stay_near(monkeypatch, kind):
    respond = Responder(zipf_model(kind), toys.vocabulary(SIZE), SearchSettings(beam=4, max_length=6))
    posts = toys.texts(12, SIZE, 9)
    expected = [best for best, *_ in respond(posts)]
    monkeypatch.setattr(devices, "HOST", "elsewhere")
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # its packed products would stay in float32
    monkeypatch.setattr(responder, "lowered_precision", lambda *_: torch.autocast("cpu", torch.bfloat16))
    same = [
        (best, wanted) for (best, *_), wanted in zip(respond(posts), expected, strict=True) if best.ids == wanted.ids
    ]
    assert len(same) >= 8
    assert [best.score for best, _ in same] == pytest.approx([wanted.score for _, wanted in same], abs=0.05)
    assert any(best.score != wanted.score for best, wanted in same)
