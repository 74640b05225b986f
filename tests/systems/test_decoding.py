import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from cueword.contracts.responses import check_responses
from cueword.contracts.suite import ContractError
from cueword.core.files import checksums, write_text
from cueword.core.tables import read_table, write_table
from cueword.corpus.held_out import read_held_out
from cueword.systems import decoding
from cueword.systems.bundle import open_bundle
from cueword.systems.trained import token_spans
from cueword.text.segmenter import Segmenter
from cueword.text.vocabulary import Vocabulary
from tests.tiny_project import run, run_stage

BUNDLE, TABLE = Path("data/models/cwdsv_base"), Path("data/responses/cwdsv_base/beam3.parquet")


def test_an_interrupted_run_decodes_only_the_shards_that_are_missing(project, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "SHARD_POSTS", 3)
    source = decoding.SystemSource(open_bundle(BUNDLE.resolve()), "cpu", None)

    def decode(spoilt):
        held_out = read_held_out(Path("data/pairs"), "test")
        held_out.posts[spoilt] = None
        return decoding.decode_posts(source, held_out, {}, 3, tmp_path, map)

    with pytest.raises(Exception, match="must be a string"):
        decode(spoilt=3)
    assert decode(spoilt=2).drop_columns("score").to_pylist() == read_table(TABLE).drop_columns("score").to_pylist()


def test_decoding_cuts_no_text_again(project, finished_project, monkeypatch):
    shutil.copytree(finished_project / "stages", "stages")  # whose code is part of the responses' origin
    before = checksums(TABLE.parent)
    monkeypatch.setattr(Segmenter, "__call__", None)
    run_stage(project, "stages.decode cwdsv_base")
    assert checksums(TABLE.parent) == before


def test_a_finished_run_leaves_no_shard_of_a_stopped_one(project):
    write_text(stopped := Path("data/resume/decode/cwdsv_base/other-corpus/beam3/0.parquet"), "deleted text")
    run_stage(project, "stages.decode cwdsv_base")
    assert not stopped.exists()


def test_bundling_again_gives_the_same_bytes_and_imports_nothing_heavy(project):
    before = checksums(Path("data/models"))
    script = "import sys, stages.bundle; stages.bundle.main('s2sa_mmi'); print(*sys.modules)"
    assert not {"torch", "pyarrow", "numpy"} & {*run("python", "-c", script).stdout.split()}
    assert checksums(Path("data/models")) == before


def test_spans_give_each_token_its_part_of_a_spaced_response():
    assert token_spans("Hi, me too.", [*"Hi, metoo. "]) == [*"Hi,", "", " m", "e", " t", *"oo.", ""]


def half_a_word():
    return int(np.flatnonzero(Vocabulary.read(BUNDLE).continues)[0])


def edit(**changes):
    return lambda rows: [*rows[:-1], rows[-1] | changes]


@pytest.mark.parametrize(
    ("corrupt", "reason"),
    [
        (lambda rows: [], "the table has rows"),
        (lambda rows: rows[:-1], "each held-out post has one response"),
        (lambda rows: rows[::-1], "in the order of their posts"),
        (edit(response=None), "no value is missing"),
        (edit(response="", spans=[]), "no response is empty"),
        (edit(ids=[2, 1]), "none is UNK"),
        (edit(ids=[10**6]), "every id is in the vocabulary"),
        (lambda rows: edit(ids=[half_a_word()], finished=True)(rows), "half a word"),
        (edit(spans=["别"]), "tokens spell the response"),
        (edit(ids=[2] * 15), "more than 14 tokens"),
        (edit(score=np.nan), "finite log-probability"),
        (edit(score=0.5), "finite log-probability"),
    ],
)
def test_the_contract_names_the_fault_in_a_corrupted_table(finished_project, tmp_path, monkeypatch, corrupt, reason):
    monkeypatch.chdir(finished_project)
    table = read_table(TABLE)
    write_table(path := tmp_path / "table", pa.Table.from_pylist(corrupt(table.to_pylist()), table.schema))
    with pytest.raises(ContractError, match=f"{reason}.*: (broken in|found)"):
        check_responses("responses", path, table["post_id"].to_pylist(), open_bundle(BUNDLE))
