"""Every method on the Transformer, and on a backbone that it has never met: a plug-in one."""

from pathlib import Path

import pytest
import torch

from cueword.core.errors import CuewordError
from cueword.core.files import read_json, write_json
from cueword.core.registry import use_plugins
from cueword.evaluation.cost import decoding_cost
from cueword.models.methods import LABELS, METHODS
from cueword.models.storage import load_model, save_model
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.training.batches import pair_log_probs
from tests import toys

SIZE, TRANSFORMER = 30, "plugins.attention:Transformer"
POSTS = toys.texts(7, SIZE, 8)


@pytest.fixture(autouse=True)
def plugins():
    use_plugins(Path(__file__).with_name("plugins"))
    yield
    use_plugins(None)


def transformer(method, backbone=TRANSFORMER):
    """DVS2S may say every word, so that its search too can be checked by teacher forcing."""
    model = toys.model(method, SIZE, backbone=backbone, decoder_layers=2).requires_grad_(False)
    model.token_bias[0] += 2 if backbone == TRANSFORMER else 3.5
    if model.says_cues:  # so that its responses end too
        model.cue_bias[0] += 3
        model.say_cue_now.bias += 3
    return model


def responder(model):
    return Responder(model, toys.vocabulary(SIZE), SearchSettings(beam=3, min_length=3, max_length=12))


@pytest.mark.parametrize("backbone", [TRANSFORMER, "transformer"])
@pytest.mark.parametrize("method", [*METHODS.built_in, "plugins.weighted:Weighted"])
def test_search_in_a_batch_gives_the_probabilities_of_teacher_forcing(method, backbone):
    model = transformer(method, backbone)
    found = zip(POSTS, responder(model)(POSTS), strict=True)
    posts, finished = zip(*((post, each) for post, n_best in found for each in n_best if each.finished), strict=True)
    forced = pair_log_probs(model, toys.examples(posts, [each.ids for each in finished], method))
    assert [each.log_prob for each in finished] == pytest.approx(forced, abs=1e-4)
    assert len(finished) > len(POSTS)


@pytest.mark.parametrize("backbone", [TRANSFORMER, "transformer"])
@pytest.mark.parametrize("method", ["cwdsv", "s2sa_pmi"])
def test_a_saved_model_answers_the_same_and_its_cost_is_known(tmp_path, method, backbone):
    save_model(model := transformer(method, backbone), tmp_path)
    loaded = load_model(tmp_path, toys.CPU)
    assert responder(loaded)(POSTS) == responder(model)(POSTS)
    short, long = (decoding_cost(responder(loaded), [[5] * length], 3)["flops"] for length in (1, 40))
    assert long > short > 0


def test_a_model_that_cannot_be_opened_says_why(tmp_path):
    save_model(transformer("s2sa"), tmp_path)
    description = read_json(tmp_path / "model.json")
    for change, reason in [
        ({"format_version": 99}, "upgrade it"),
        ({"settings": description["settings"] | {"hidden": 4}}, "another version of its method or backbone"),
        ({"settings": description["settings"] | {"depth": 4}}, "has the setting depth"),
        ({"method": "plugins.gone:Gone"}, "needs the plug-in method plugins.gone:Gone"),
    ]:
        write_json(tmp_path / "model.json", description | change)
        with pytest.raises(CuewordError, match=reason):
            load_model(tmp_path, toys.CPU)


def test_opening_a_model_leaves_the_callers_random_numbers_alone(tmp_path):
    save_model(transformer("s2sa"), tmp_path)
    before = torch.get_rng_state()
    load_model(tmp_path, toys.CPU)
    assert torch.equal(torch.get_rng_state(), before)


def test_the_table_of_labels_agrees_with_the_methods():
    assert {name: METHODS.load(name, "test").labels for name in METHODS.built_in} == LABELS
