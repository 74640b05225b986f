import sqlite3
from contextlib import closing

import pyarrow as pa
import pytest

from cueword.core.errors import CuewordError
from cueword.core.runtime import RuntimeSettings
from cueword.core.workers import executor
from cueword.text import segmenting
from cueword.text.segmenter import SegmentSettings, save_segmenter
from cueword.text.segmenting import corpus_segmenter


def pairs(*rows):
    posts, responses = zip(*rows, strict=True)
    return pa.record_batch({"post_id": posts, "post": posts, "response": responses, "extra": [False] * len(rows)})


@pytest.fixture
def folder(tmp_path):
    save_segmenter(SegmentSettings("characters"), tmp_path, tmp_path)
    return tmp_path


def test_rows_keep_their_order_across_chunks_and_processes(folder, monkeypatch):
    monkeypatch.setattr(segmenting, "_CHUNK", 2)
    rows, progress = [("早安", "你好"), ("早安", "早"), ("你好", "早安"), ("吃了吗", "吃了")], []
    with executor(RuntimeSettings(workers=2)) as execute, corpus_segmenter(folder, folder, execute) as segmenter:
        words = segmenter.segment(pairs(*rows), progress.append).to_pydict()
    assert list(zip(words["post"], words["response"], strict=True)) == [(list(a), list(b)) for a, b in rows]
    assert sum(progress) == pytest.approx(4)


def test_finished_sentences_are_kept(folder):
    with corpus_segmenter(folder, folder, map) as segmenter:
        segmenter.segment(pairs(("早安", "你好")), int)

    with closing(sqlite3.connect(folder / "sentences.sqlite")) as memory, memory:
        memory.execute("UPDATE sentences SET words = text")  # so that what is recalled differs from what is cut
    with corpus_segmenter(folder, folder, map) as segmenter:
        words = segmenter.segment(pairs(("早安", "再见")), int).to_pylist()[0]
    assert (words["post"], words["response"]) == (["早安"], ["再", "见"])


def test_a_damaged_memory_is_named(folder):
    (folder / "sentences.sqlite").write_text("not a database, though long enough to have a header")
    with pytest.raises(CuewordError, match=r"segmented sentences.*delete"), corpus_segmenter(folder, folder, map):
        pass
