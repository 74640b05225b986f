import numpy as np
import pytest
import torch

from cueword.core.errors import CuewordError
from cueword.models.storage import save_model
from cueword.training.initialise import initialise
from tests import toys

IDS = [9, 2, 5, 7]


@pytest.mark.parametrize("width", [3, 6, 20])
def test_word_vectors_of_any_width_start_the_embeddings_and_keep_their_distances(tmp_path, width):
    vectors = 100 + 7 * np.random.default_rng(0).normal(size=(len(IDS), width))
    toys.write_embeddings(tmp_path, IDS, vectors)
    model = toys.model("s2sa", 12, embedding=6)
    before = model.embedding.weight.detach().clone()
    initialise(model, toys.examples([[2]], [[3]]), tmp_path)

    after = model.embedding.weight.detach()
    assert (after != before).any(1).nonzero().flatten().tolist() == sorted(IDS)
    started = after[IDS, : min(width, len(IDS))] if width > 6 else after[IDS, :width]
    ratios = torch.pdist(started) / torch.pdist(torch.tensor(vectors))
    assert ratios.tolist() == pytest.approx([float(ratios[0])] * 6, rel=1e-3)
    assert started.mean(0).abs().max() < 1e-4 and float(started.std(correction=0)) == pytest.approx(0.25)


def test_another_models_weights_start_all_that_the_two_share(tmp_path):
    save_model(parent := toys.model("s2sa", 12), tmp_path)
    pairs = toys.examples([[2]], [[3]])
    initialise(child := toys.model("dvs2s", 12, seed=1), pairs, tmp_path)
    torch.testing.assert_close({name: child.state_dict()[name] for name in parent.state_dict()}, parent.state_dict())
    with pytest.raises(CuewordError, match="does not fit this one"):
        initialise(toys.model("s2sa", 12, hidden=9), pairs, tmp_path)
