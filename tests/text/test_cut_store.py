import sqlite3
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pytest

from cueword.core.errors import CuewordError
from cueword.core.runtime import RuntimeSettings
from cueword.core.workers import executor
from cueword.text import cut_store
from cueword.text.segmenter import SegmentSettings, save_segmenter
from stages import segment
from tests.corpus.small_corpora import ingested, tsv


@pytest.fixture
def store(tmp_path):
    for folder in ("segmenter", "resume/store"):
        (tmp_path / folder).mkdir(parents=True)
    save_segmenter(SegmentSettings("characters"), tmp_path, tmp_path / "segmenter")
    return lambda execute=map: cut_store.cut_store(tmp_path / "segmenter", tmp_path / "resume/store", execute)


def test_turns_keep_their_order_across_chunks_and_processes(store, monkeypatch):
    monkeypatch.setattr(cut_store, "_CHUNK", 2)
    texts, progress = ["早安", "你好", "早安", "早", "你好", "吃了吗", "吃了"], []
    with executor(RuntimeSettings(workers=2)) as execute, store(execute) as cuts:
        assert cuts.segment(pa.array(texts), progress.append).to_pylist() == list(map(list, texts))
    assert sum(progress) == 7


def test_a_text_is_cut_once_and_forgotten_by_the_first_run_that_lacks_it(store):
    def newly_cut(*batches):
        seen = []

        def execute(work, chunks):
            seen.extend(text for chunk in chunks for text in chunk)
            return map(work, chunks)

        with store(execute) as cuts:
            for texts in batches:
                assert cuts.segment(pa.array(texts), int).to_pylist() == list(map(list, texts))
        return sorted(seen)

    assert newly_cut(["早安", "你好", "早安"], ["你好"]) == ["你好", "早安"]
    assert newly_cut(["早安", "再见"]) == ["再见"]
    assert newly_cut(["你好", "再见"]) == ["你好"]


def test_no_file_keeps_text_that_was_deleted_from_the_corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    secret, pairs = "我的秘密", [(f"帖{number}", "好") for number in range(12)]
    (old := Path("data/resume/segment/0123")).mkdir(parents=True)
    with closing(sqlite3.connect(old / "sentences.sqlite")) as database, database:  # as version 0.1 left it
        database.execute("CREATE TABLE sentences AS SELECT ? AS text, '' AS words", [secret])
    for corpus in ([*pairs, ("问", secret)], pairs):
        ingested({"raw/a.tsv": tsv(corpus)}, segment={"method": "characters"})
        segment.main()
        stored = b"".join(path.read_bytes() for path in Path("data/resume").rglob("*") if path.is_file())
        assert stored and not any(character.encode() in stored for character in secret)


def test_a_damaged_store_is_named(store, tmp_path):
    (tmp_path / "resume/store/cuts.sqlite").write_text("not a database, though long enough to have a header")
    with pytest.raises(CuewordError, match=r"segmenter's cuts.*delete"), store():
        pass
