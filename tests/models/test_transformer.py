import math

import pytest
import torch
from torch import nn

from cueword.core import devices
from cueword.evaluation.cost import CostCounter, unfused
from cueword.models.batch import Posts
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.text.cues import cue_labels
from cueword.text.ragged import Ragged
from tests import toys

SIZE, WIDTH, INNER, HEADS, EMBEDDING = 30, 8, 12, 2, 6
POSTS, RESPONSES = toys.texts(6, SIZE, 9), toys.texts(6, SIZE, 7, seed=1)


def transformer(method):
    shape = {"hidden": WIDTH, "feed_forward": INNER, "attention_heads": HEADS, "decoder_layers": 2}
    return toys.model(method, SIZE, backbone="transformer", **shape)


def torch_layer(layer, memory=None):
    """torch's own, with this one's weights."""
    kind = nn.TransformerEncoderLayer if memory is None else nn.TransformerDecoderLayer
    theirs = kind(WIDTH, HEADS, INNER, 0.0, lambda rows: rows.relu() ** 2, norm_first=True).double()
    for each in theirs.parameters():
        each.data.zero_()
    theirs.self_attn.in_proj_weight, theirs.self_attn.out_proj.weight = layer.own.into.weight, layer.own.back.weight
    theirs.linear1.weight, theirs.linear2.weight = layer.feed_forward.into.weight, layer.feed_forward.back.weight
    theirs.norm1, theirs.norm2 = layer.own.norm, layer.feed_forward.norm
    if memory is not None:
        theirs.multihead_attn.in_proj_weight.data = torch.cat([layer.post.into.weight, memory])
        theirs.multihead_attn.out_proj.weight = layer.post.back.weight
        theirs.norm2, theirs.norm3 = layer.post.norm, layer.feed_forward.norm
    return theirs


def waves(places):
    rates = [1000 ** (-pair / WIDTH) for pair in range(0, WIDTH, 2)]
    return torch.tensor([[wave(at * rate) / 4 for rate in rates for wave in (math.sin, math.cos)] for at in places])


def alibi(length):
    distances = torch.tensor([[abs(one - other) for one in range(length)] for other in range(length)]).double()
    return torch.stack([-distances, -distances / 16])


def plain_readout(backbone, post, response):
    """One pair alone, as docs/method.md describes it."""
    table, post = backbone.embedding.weight, [*post, 0]
    states = backbone.encoder_input(table[post]) + waves(reversed(range(len(post))))
    for layer in backbone.encoder:
        states = torch_layer(layer)(states, alibi(len(post)))
    states, inputs = backbone.encoder_norm(states), table[[0, *response]]
    if backbone.cued:
        inputs = torch.cat([inputs, table[[0, *cue_labels(Ragged.from_lists([response])).values[:-1]]]], dim=1)
    rows = backbone.decoder_input(inputs) + waves(range(len(inputs)))
    mask = alibi(len(rows)) + nn.Transformer.generate_square_subsequent_mask(len(rows))
    *memories, to_keys = backbone.memory.weight.split(2 * WIDTH)
    for layer, memory in zip(backbone.decoder, memories, strict=True):
        rows = torch_layer(layer, memory)(rows, states, mask, tgt_is_causal=False)
    *readouts, queries = backbone.readout(backbone.decoder_norm(rows)).split(EMBEDDING, dim=1)
    words = (queries @ to_keys @ states.T / EMBEDDING**0.5).softmax(1)[:, :-1] @ table[post[:-1]]
    return states.mean(0), torch.cat([readout + words for readout in readouts], dim=1)


@pytest.mark.parametrize("host", ["cpu", "elsewhere"])
@pytest.mark.parametrize("method", ["s2sa", "cwdsv"])
def test_a_batch_gives_what_torchs_own_layers_give_each_pair(monkeypatch, method, host):
    monkeypatch.setattr(devices, "HOST", host)
    model, batch = transformer(method).double(), toys.whole_batch(POSTS, RESPONSES)
    summaries, readouts = model.backbone.encode(batch.posts).summary, model.forced_readout(batch, batch.last_cues)
    for row, pair in enumerate(batch.pairs):
        expected = plain_readout(model.backbone, POSTS[pair], RESPONSES[pair])
        torch.testing.assert_close((summaries[row], readouts[batch.rows == row]), expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("method", ["s2sa", "cwdsv", "s2sa_pmi", "dvs2s"])
def test_a_response_depends_on_its_own_post_and_context_alone(method):
    model = transformer(method).requires_grad_(False)
    respond = Responder(model, toys.vocabulary(SIZE), SearchSettings(beam=3, max_length=8))
    posts = [*POSTS, [], [4, 5, 0, *POSTS[0]], [7] * 300]
    together, alone = respond(posts), [respond([post])[0] for post in posts]
    for ours, theirs in zip(together, alone, strict=True):
        assert [each.ids for each in ours] == [each.ids for each in theirs]
        assert [each.score for each in ours] == pytest.approx([each.score for each in theirs], abs=1e-4)
    assert together[0][0].score != together[-2][0].score


def test_a_step_multiplies_only_its_new_token_and_needs_no_value_from_a_gpu():
    def flops(length, device):
        backbone, beam, counts = transformer("s2sa").requires_grad_(False).backbone.to(device), 3, []
        memory, cache = backbone.start(backbone.encode(Posts.pad(Ragged.from_lists([[5] * length]), device)))
        ids = torch.zeros(beam, dtype=torch.long, device=device)
        for _ in range(3):
            with unfused(), CostCounter() as counter:
                cache, _ = backbone.step(memory, cache, ids[None], ids, ids)
            counts.append(counter.flops)
        assert not counter.unknown
        return counts

    flops(4, torch.device("meta"))
    (first, second, _), (longer, *_) = flops(4, toys.CPU), flops(14, toys.CPU)
    products = 3 * 2 * (2 * (6 * WIDTH**2 + 2 * WIDTH * INNER) + 3 * WIDTH * EMBEDDING)
    attending = 3 * 2 * 4 * WIDTH  # to one more token: a score and a share of the mix, by each row in each layer
    assert products < first < 2 * products
    assert attending <= second - first < 2 * attending and 10 * attending <= longer - first < 20 * attending
