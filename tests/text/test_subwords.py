import io
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from subword_nmt.learn_bpe import learn_bpe

from cueword.core.errors import CuewordError
from cueword.core.tables import write_table
from cueword.text.idf import WordEncoder, build_vocabulary
from cueword.text.subwords import Splitter, build_lexicon, learn_codes, word_ids
from cueword.text.vocabulary import UNK
from tests.text.word_tables import build_ids, id_pairs, turns_table

PARTS = ["a", "b", "ab", "@", "@@", "</w>", "</s>", "<unk>", "<", "\\", "\\1", "#version:", " ", "好", "👩‍👧"]
WORDS = st.lists(st.lists(st.sampled_from(PARTS), min_size=1, max_size=4).map("".join), min_size=1, max_size=20)


def encoded(train, others, merges, min_count):
    codes = learn_codes(Counter(train), merges)
    lexicon = build_lexicon(codes, Counter(train), others, min_count)
    with TemporaryDirectory() as folder:
        write_table(path := Path(folder, "train.parquet"), turns_table([(train[:1], train[1:])]))
        vocabulary = build_vocabulary(lexicon, path, min_count)
    return codes, vocabulary, WordEncoder(lexicon, vocabulary.ids)(pa.array([train, others])).to_lists()


@settings(derandomize=True, deadline=None)
@given(WORDS, WORDS, st.integers(0, 40))
def test_training_words_come_back_from_their_ids_and_any_word_from_its_pieces(train, others, merges):
    codes, vocabulary, (ids, _) = encoded(train, others, merges, 1)
    assert vocabulary.words(ids) == train and UNK not in ids
    assert ["".join(Splitter(codes)(word)) for word in others] == others


@settings(derandomize=True, deadline=None)
@given(WORDS, WORDS, st.integers(0, 40), st.integers(1, 4))
def test_a_splitter_that_knows_only_the_vocabulary_agrees_with_the_lexicon(train, others, merges, min_count):
    codes, vocabulary, (_, ids) = encoded([*train, *"好好好好"], others, merges, min_count)
    split = Splitter(codes, vocabulary.ids)
    assert [index for word in others for index in word_ids(split(word), vocabulary.ids)] == ids


def test_a_rare_subword_is_split_further_and_only_then_unknown():
    train = ["ab", "ab", "ac", "ac", "db", "db"]  # no word comes three times, but `a` and `b` do
    _, vocabulary, (_, ids) = encoded(train, ["ab", "ac"], 10, 3)
    assert [vocabulary.token(index) for index in ids] == ["a@@", "b", "a@@", "<unk>"]


@pytest.mark.parametrize(
    ("words", "merges", "tokens"),
    [(["好", "的"], 50, ["好", "的"]), (["好的", "好的"], 0, ["好@@", "的"] * 2), (["好的"], 50, ["好@@", "的"])],
    ids=["single characters", "no merges asked", "no merges found"],
)
def test_the_stages_need_no_merges(tmp_path, words, merges, tokens):
    vocabulary = build_ids(tmp_path, [(["早"], words)], merges=merges)
    assert [vocabulary.token(index) for index in id_pairs(tmp_path, "train")[0][1]] == tokens


def test_a_min_count_that_leaves_nothing_is_refused(tmp_path):
    with pytest.raises(CuewordError, match=r"bpe\.min_count: no subword occurs 9 times"):
        build_ids(tmp_path, [(["早"], ["安"])], min_count=9)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("abc好", min_size=2, max_size=6), min_size=1, max_size=40), st.integers(1, 60))
def test_the_codes_are_those_of_subword_nmt_untouched(words, merges):
    expected = io.StringIO()
    learn_bpe([" ".join(words)], expected, merges)
    assert learn_codes(Counter(words), merges) == expected.getvalue()
