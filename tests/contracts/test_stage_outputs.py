"""Each suite passes on what its stage really wrote, and names the fault once that is corrupted."""

import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from safetensors.numpy import load_file

from cueword.contracts.cues import check_cue_labels, check_pmi_cues
from cueword.contracts.ids import check_ids, check_vocabulary
from cueword.contracts.subwords import check_lexicon
from cueword.contracts.suite import ContractError
from cueword.contracts.vectors import check_vectors
from cueword.contracts.words import check_words
from cueword.core.tables import read_table, row_count, write_table
from cueword.text.vocabulary import Vocabulary
from stages import bpe, idf, labels, segment, vectors
from tests.corpus.small_corpora import ingested, tsv
from tests.text.word_tables import id_pairs, labelled_by

DATA, IDS = Path("data"), Path("data/ids")
WORDS, LEXICON, VOCABULARY = "words/train", "subwords/lexicon", "ids/vocabulary"
CUES, PMI = "labels/cwdsv/train", "labels/s2sa_pmi/train"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    pairs = [(f"我在{place}买{thing}", f"{place}的{thing}很好 ok") for place in "山海河湖林" for thing in "茶酒饭面鱼"]
    sections = {"segment": {"method": "characters"}, "bpe": {"merges": 0, "min_count": 1}, "pmi": {"min_df": 3}}
    with chdir(root := tmp_path_factory.mktemp("built")):
        ingested({"raw/a.tsv": tsv(pairs)}, vectors={"width": 8}, **sections, **labelled_by("cwdsv", "s2sa_pmi"))
        for stage in (segment, bpe, idf, labels, vectors):
            stage.main()
    return root


@pytest.fixture
def project(built, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(built, tmp_path / "copy"))


def eligible():
    return load_file(DATA / "labels/s2sa_pmi/tables.safetensors")["eligible"]


def half_a_word():
    return int(np.flatnonzero(Vocabulary.read(IDS).continues)[0])


CHECKS = {
    WORDS: lambda path, _: check_words(path.parent, DATA / "pairs"),
    LEXICON: check_lexicon,
    VOCABULARY: lambda path, _: check_vocabulary(path, 1, len(id_pairs(Path(), "train"))),
    "ids/train": lambda path, _: check_ids(IDS, DATA / "words", 0.002),
    CUES: lambda path, _: check_cue_labels(path.parent, IDS),
    PMI: lambda path, _: check_pmi_cues(path.parent, IDS, eligible()),
    "vectors/vectors": lambda path, _: check_vectors("vectors", read_table(path)),
}


def edit(**changes):
    """Change the fourth row. A function is given the old value."""

    def corrupt(rows):
        row = rows[3] | {key: new(rows[3][key]) if callable(new) else new for key, new in changes.items()}
        return [*rows[:3], row, *rows[4:]]

    return corrupt


def lose_a_row(rows):
    return rows[:-1]


def repeat_a_row(rows):
    return [*rows[:-1], rows[-2]]


def eligible_but_unsaid(cues):
    said = id_pairs(Path(), "train")[3][1]
    return [next(int(cue) for cue in eligible() if cue not in said)] * len(cues)


FAULTS = [
    (WORDS, lose_a_row, "every turn is there"),
    (WORDS, edit(text=lambda words: words[1:]), "spell the text"),
    (WORDS, edit(previous=0), "keeps its place"),
    (WORDS, edit(text=lambda words: [*words, ""]), "no word is empty"),
    (WORDS, edit(text=None), "no value is missing"),
    (WORDS, edit(text=[None]), "no value is missing"),
    (LEXICON, lose_a_row, "every word of the corpus"),
    (LEXICON, repeat_a_row, "no word comes twice"),
    (LEXICON, edit(subwords=["x"]), "subwords spell it"),
    (LEXICON, edit(subwords=lambda pieces: [*pieces, ""]), "subwords spell it"),
    (LEXICON, edit(count=-1), "no count is negative"),
    (VOCABULARY, lambda rows: rows[:2] + rows[:1:-1], "falling df"),
    (VOCABULARY, edit(df=10**6), "df is from 1"),
    (VOCABULARY, edit(idf=lambda idf: idf + 0.01), "idf is ln"),
    (VOCABULARY, edit(count=0), "at least 1 times"),
    (VOCABULARY, repeat_a_row, "no token comes twice"),
    ("ids/train", lose_a_row, "every turn is there"),
    ("ids/train", edit(text=[]), "no turn is empty"),
    ("ids/train", edit(text=lambda _: [row_count(IDS / "vocabulary.parquet")]), "every id is in the vocabulary"),
    ("ids/train", edit(text=[2, 0]), "none is EOS"),
    ("ids/train", edit(text=[2, None]), "every id is in the vocabulary"),
    ("ids/train", edit(text=[1] * 20), "share of unknown tokens is at most 0.002"),
    (CUES, lose_a_row, "every pair is there"),
    (CUES, edit(cues=lambda cues: cues[:-1]), "each step has a cue"),
    (CUES, edit(cues=lambda cues: [cues[0], cues[0] + 1, *cues[2:]]), "cues never rise"),
    (CUES, edit(cues=lambda cues: [*cues[:-1], 2]), "the last cue is EOS"),
    (CUES, edit(cues=lambda cues: [0] * len(cues)), "no token is rarer than its cue"),
    (CUES, edit(cues=lambda cues: [cues[0] + 1, *cues[1:]]), "changes only once it is said"),
    (PMI, lose_a_row, "every pair is there"),
    (PMI, edit(cues=lambda cues: [0, *cues[1:]]), "a response has one cue"),
    (PMI, edit(cues=lambda cues: [half_a_word()] * len(cues)), "an eligible word"),
    (PMI, edit(cues=eligible_but_unsaid), "a cue is in its response"),
    ("vectors/vectors", repeat_a_row, "nothing has two vectors"),
    ("vectors/vectors", edit(vector=lambda vector: [np.inf, *vector[1:]]), "every value is finite"),
    ("vectors/vectors", lambda rows: [row | {"vector": [0] * 8} for row in rows], "not every value is zero"),
    *((name, lambda rows: [], "the table has rows") for name in CHECKS),
]


@pytest.mark.parametrize("name", CHECKS)
def test_a_sound_table_passes(project, name):
    path = DATA / f"{name}.parquet"
    rows = row_count(path)
    assert CHECKS[name](path, rows)[0]["rows"] == rows - 2 * (name == VOCABULARY)  # EOS and UNK have no df


@pytest.mark.parametrize(("name", "corrupt", "reason"), FAULTS, ids=[f"{fault[0]}: {fault[2]}" for fault in FAULTS])
def test_a_corrupted_table_fails(project, name, corrupt, reason):
    path = DATA / f"{name}.parquet"
    table = read_table(path)
    write_table(path, pa.Table.from_pylist(corrupt(table.to_pylist()), table.schema))
    with pytest.raises(ContractError, match=f"{reason}.*: (broken in|found)"):
        CHECKS[name](path, len(table))


@pytest.mark.parametrize("name", sorted(CHECKS.keys() - {"vectors/vectors"}))
def test_a_table_with_other_columns_fails(project, name):
    path = DATA / f"{name}.parquet"
    table = read_table(path)
    write_table(path, table.rename_columns([*table.column_names[:-1], "other"]))
    with pytest.raises(ContractError, match="Its columns must be"):
        CHECKS[name](path, len(table))


def test_a_fault_is_placed_by_its_row_and_quotes_no_text(project):
    table = read_table(path := DATA / f"{WORDS}.parquet")
    write_table(path, pa.Table.from_pylist(edit(text=["秘密"])(table.to_pylist()), table.schema))
    with pytest.raises(ContractError, match=r"broken in 1 of \d+ rows, first in row 4$") as refusal:
        CHECKS[WORDS](path, len(table))
    assert str(refusal.value).isascii()
