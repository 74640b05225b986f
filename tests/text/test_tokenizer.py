"""What the tokenizer does besides giving the stages' ids, which test_segmenter.py and test_ids.py check."""

import pytest

from cueword.core.errors import CuewordError
from cueword.corpus.cleaning import CleanSettings
from cueword.text.segmenter import SegmentSettings, save_segmenter
from cueword.text.tokenizer import Tokenizer
from cueword.text.vocabulary import UNK
from tests.text.word_tables import build_ids


@pytest.fixture
def trained_on(tmp_path):
    def trained_on(words, merges=0, method="words", **options):
        vocabulary = build_ids(tmp_path, [(words, words)], merges=merges)
        save_segmenter(SegmentSettings(method), tmp_path, tmp_path)
        codes = (tmp_path / "data/subwords/codes.txt").read_text(encoding="utf-8")
        return Tokenizer(CleanSettings(), tmp_path, codes, vocabulary, **options), vocabulary

    return trained_on


@pytest.mark.parametrize(
    ("merges", "cue", "tokens"),
    [
        (0, "张伟家", "张@@ 伟@@ 家"),
        (0, "张伟", "张@@ 伟@@"),
        (1, "张伟", "张@@ 伟家"),
        (9, "张伟", "张伟家"),
        (0, "，", "，"),
    ],
)
def test_a_cue_that_the_model_can_write_is_spelt(trained_on, merges, cue, tokens):
    tokenizer, vocabulary = trained_on(["张伟家", *["伟家"] * (merges == 1), "，"], merges)
    assert " ".join(map(vocabulary.token, tokenizer.exactly(cue))) == tokens


@pytest.mark.parametrize(("cue", "reason"), [("张三", "lacks '三'"), ("张 伟", "one word"), ("", "one word")])
def test_any_other_cue_is_refused(trained_on, cue, reason):
    with pytest.raises(CuewordError, match=reason):
        trained_on(["张伟家"])[0].exactly(cue)


def test_a_space_in_chinese_reaches_only_a_model_that_learnt_it(trained_on):
    words = ["好", " ", "走"]
    tokenizer, vocabulary = trained_on(words, method="characters")
    assert vocabulary.words(tokenizer("好 走")) == words and tokenizer.text(words) == "好 走"
    tokenizer, _ = trained_on(words, method="characters", old_spacing=True)
    assert tokenizer("好 走") == tokenizer("好走") and tokenizer.text(words) == "好走"
    tokenizer, _ = trained_on(["好", "，", "走"], method="characters")
    assert tokenizer("好， 走") == tokenizer("好，走") and UNK not in tokenizer("好， 走")


def test_a_chinese_word_does_not_close_up_the_english_around_it(trained_on):
    tokenizer, vocabulary = trained_on(["good", "? ", "Yes"], merges=20)
    assert vocabulary.words(tokenizer("饺 good? Yes"))[1:] == ["good", "? ", "Yes"]
