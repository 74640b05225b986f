"""Contexts, from stored turns to what a model reads."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cueword.core.tables import split_file, write_table
from cueword.corpus.cleaning import CleanSettings
from cueword.corpus.turns import read_examples
from cueword.text.ids import read_ids, read_sources
from cueword.text.ragged import ID_LIST
from cueword.text.tokenizer import Tokenizer
from cueword.text.vocabulary import EOS, Vocabulary
from stages import bpe, idf, segment
from tests.corpus.small_corpora import ingested, jsonl
from tests.text.word_tables import turns_table

DIALOGUES = st.lists(st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=5), min_size=2, max_size=6), min_size=1)


@settings(derandomize=True, deadline=None, database=None)
@given(DIALOGUES, st.integers(0, 5), st.integers(1, 20))
def test_a_source_is_the_latest_turns_with_eos_between_and_loses_its_oldest_tokens(
    tmp_path_factory, dialogues, context_turns, limit
):
    folder = tmp_path_factory.getbasetemp()
    write_table(split_file(folder, "test"), turns_table(dialogues, text=ID_LIST))
    expected = []
    for *turns, _ in dialogues:
        source = turns.pop()
        for turn in turns[::-1][:context_turns]:
            source = [*turn, EOS, *source]
        expected.append(source[-limit:])
    sources, responses = read_ids(folder, "test", context_turns, limit)
    assert sources.to_lists() == expected == list(read_sources(folder, "test", context_turns, limit).values())
    assert responses.to_lists() == [turns[-1] for turns in dialogues]


@pytest.mark.parametrize("context_turns", [0, 2])
def test_responding_reads_a_raw_dialogue_as_training_did(tmp_path, monkeypatch, context_turns):
    monkeypatch.chdir(tmp_path)
    dialogues = [
        [f"问{n} 好吗", "转发微博", "长" * 300 + f"尾{n}", f"@小熊 答{n}", "ok, 再见", f"完{n}"] for n in range(9)
    ]
    sections = {"segment": {"method": "characters"}, "bpe": {"min_count": 1}, "idf": {"max_unknown_rate": 1}}
    ingested({"raw/a.jsonl": jsonl(dialogues)}, filter={"max_characters": 0}, **sections)
    for stage in (segment, bpe, idf):
        stage.main()
    vocabulary, codes = Vocabulary.read(Path("data/ids")), Path("data/subwords/codes.txt").read_text(encoding="utf-8")
    tokenizer = Tokenizer(CleanSettings(), Path("data/segmenter"), codes, vocabulary)
    raw = {
        tuple(tokenizer.source(turns[post], turns[:post], context_turns)) for turns in dialogues for post in (2, 3, 4)
    }
    sources = read_ids(Path("data/ids"), "train", context_turns)[0].to_lists()
    assert set(map(tuple, sources)) <= raw
    assert max(source.count(EOS) for source in sources) == context_turns and max(map(len, sources)) == 256
    examples = list(read_examples(Path("data/pairs"), "train"))
    for source, example in zip(sources, examples, strict=True):
        assert example.post.endswith(vocabulary.words(source)[-1])
