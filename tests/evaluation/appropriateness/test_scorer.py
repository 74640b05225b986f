"""What any scorer promises. A tiny BERT with random weights does for these."""

import json
from dataclasses import replace

import numpy as np
import pytest

from cueword.core.errors import CuewordError
from cueword.core.files import checksums
from cueword.core.runtime import RuntimeSettings
from cueword.corpus.dialogue import Example
from cueword.evaluation.appropriateness import reading
from cueword.evaluation.appropriateness.adaptation import adapt
from cueword.evaluation.appropriateness.scorer import Scorer, pretrained
from cueword.evaluation.appropriateness.settings import ScorerSettings
from cueword.models.kernels.matmul import weight_peak
from tests.evaluation.synthetic import write_tiny_bert

FOODS, PLACES = ["火锅", "饺子", "面条", "米饭", "烤鸭"], ["北京", "上海", "成都", "西安"]
CORPUS = [Example(["你好"], f"去{place}吃什么", f"{food}很香") for food in FOODS for place in PLACES]
CONTEXTS, POSTS, RESPONSES = [[], ["你好"], []], ["去北京吃什么"] * 3, ["烤鸭很香", "烤鸭很香", "上海的米饭"]


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    bert = write_tiny_bert(tmp_path_factory.mktemp("bert"), str(CORPUS))
    return ScorerSettings(str(bert), "none", pairs=12, precision="float32")


@pytest.fixture(scope="module")
def scorer(settings):
    return adapt(CORPUS, "zh", settings)


def test_a_score_does_not_depend_on_what_else_is_scored(scorer, monkeypatch):
    together = scorer.score(CONTEXTS, POSTS, RESPONSES)
    alone = [scorer.score(*([each] for each in one))[0] for one in zip(CONTEXTS, POSTS, RESPONSES, strict=True)]
    np.testing.assert_allclose(together, alone, atol=1e-6)
    monkeypatch.setitem(reading.BATCH_TOKENS, "cpu", 2)
    np.testing.assert_allclose(scorer.score(CONTEXTS, POSTS, RESPONSES), together, atol=1e-6)
    assert len(set(together)) == 3  # so the context counts, too


def test_a_response_without_words_scores_nothing_and_odd_text_is_scored(scorer):
    long = "".join(map(chr, range(0x5000, 0x7000)))
    scores = scorer.score(
        [[]] * 6, ["吃什么"] * 4 + ["", "吃" * 9000], ["", " \u200b", "？！…", "😂\ud83d", "米饭", long]
    )
    assert not scores[:3].any() and (scores[3:] > 0).all() and (scores < 1).all()
    assert scorer.score([], [], []).shape == (0,)
    with pytest.raises(CuewordError, match="1 contexts, 1 posts and 2 responses"):
        scorer.score([[]], ["吃什么"], ["米饭", "面条"])


def test_a_plain_echo_or_loop_scores_nothing_and_a_shared_word_does_not(scorer):
    echo, loop, sharing = scorer.score([[]] * 3, POSTS, [POSTS[0], "面条" * 9000, "北京的烤鸭很香"])
    assert echo == loop == 0 < sharing


def test_the_files_are_the_same_in_any_order_and_on_any_threads_and_hold_no_text(scorer, settings, tmp_path):
    scorer.save(tmp_path / "one")
    adapt(reversed(CORPUS), "zh", settings, RuntimeSettings(workers=3)).save(tmp_path / "two")
    assert checksums(tmp_path / "one") == checksums(tmp_path / "two")
    stored = b"".join(path.read_bytes() for path in (tmp_path / "one").iterdir())
    assert not any(text.encode() in stored for text in [*FOODS, *PLACES, settings.model])
    loaded = Scorer.load(tmp_path / "two", settings)
    assert (loaded.score(CONTEXTS, POSTS, RESPONSES) == scorer.score(CONTEXTS, POSTS, RESPONSES)).all()


def test_int8_moves_scores_a_little_and_a_saved_scorer_keeps_it(scorer, settings, tmp_path):
    adapt(CORPUS, "zh", replace(settings, precision="int8")).save(tmp_path / "lowered")
    lowered = Scorer.load(tmp_path / "lowered", settings)
    exact = replace(lowered, description=scorer.description)
    moved = abs(lowered.score(CONTEXTS, POSTS, RESPONSES) - exact.score(CONTEXTS, POSTS, RESPONSES)).max()
    assert lowered.identity != scorer.identity and moved < 0.05 and (moved > 0) == bool(weight_peak(True))


def test_the_identity_follows_the_corpus(scorer, settings):
    other = [example._replace(post=example.post + "呢") for example in CORPUS]
    made = [scorer, adapt(other, "zh", settings), adapt([], "zh", settings), pretrained("zh", settings)]
    assert len({each.identity for each in made}) == 3 and made[2].identity == made[3].identity


@pytest.mark.parametrize("corpus", [CORPUS[:1], CORPUS[:1] * 30, [Example([], "你好", "你好"), Example([], "", "")]])
def test_a_useless_corpus_still_gives_a_scorer(settings, corpus):
    assert np.isfinite(adapt(corpus, "zh", settings).score(CONTEXTS, POSTS, RESPONSES)).all()


def test_a_folder_that_is_no_scorer_is_refused_and_not_overwritten(scorer, settings, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(CuewordError, match="is not a scorer"):
        Scorer.load(tmp_path, settings)
    with pytest.raises(CuewordError, match="something other than a scorer"):
        scorer.save(tmp_path)
    assert (tmp_path / "notes.txt").exists()


def test_other_models_formats_and_damage_are_refused(scorer, settings, tmp_path):
    scorer.save(folder := tmp_path / "scorer")
    with pytest.raises(CuewordError, match=r"made with another appropriateness\.model"):
        Scorer.load(folder, ScorerSettings(str(write_tiny_bert(tmp_path / "other", "好")), "none"))
    with pytest.raises(CuewordError, match=r"appropriateness\.language_model: .* same design as SmolLM2"):
        Scorer.load(folder, ScorerSettings(settings.model, "none", settings.model))
    (folder / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(CuewordError, match="is damaged"):
        Scorer.load(folder, settings)
    (folder / "scorer.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(CuewordError, match="format 99"):
        Scorer.load(folder, settings)
