"""A cue that the model can only say as the start of a longer word."""

from pathlib import Path

import pyarrow as pa
import pytest

import cueword
from cueword.core.tables import write_table
from cueword.corpus.cleaning import CleanSettings
from cueword.models.storage import save_model
from cueword.search.settings import SearchSettings
from cueword.systems.bundle import CODES, MODEL, SEGMENTER, VOCABULARY, write_manifest
from cueword.text.segmenter import SegmentSettings, save_segmenter
from cueword.text.vocabulary import SPECIALS, VOCABULARY_SCHEMA
from tests import toys


def speaker(folder, tokens, seed):
    """An untrained CWDSV with these tokens, commonest first."""
    rows = [
        (token.removesuffix("@@"), token.endswith("@@"), not token.endswith("@@"), 1, 1, rank / 10)
        for rank, token in enumerate([*SPECIALS, *tokens])
    ]
    (folder / MODEL).mkdir(parents=True)
    save_model(toys.model("cwdsv", len(rows), seed), folder / MODEL)
    write_table(folder / VOCABULARY, pa.table(list(zip(*rows, strict=True)), schema=VOCABULARY_SCHEMA))
    save_segmenter(SegmentSettings("words"), Path(), folder / SEGMENTER)
    (folder / CODES).write_text("#version: 0.2\no k</w>\n", encoding="utf-8")
    write_manifest(folder, "trained", CleanSettings(), SearchSettings(beam=4, max_length=8), old_spacing=False)
    return cueword.load(folder)


@pytest.mark.parametrize("tokens", ["的 家 去 张@@ 伟@@", "伟@@ 张@@ 的 家 去", "的 去 张@@ 伟家", "的 张伟家 去"])
def test_it_is_said_though_no_word_ends_with_it(tmp_path, tokens):
    for seed in range(3):
        for best in speaker(tmp_path / str(seed), tokens.split(), seed).respond(["去", "的"], n_best=4, cue="张伟"):
            for each in (best, *best.alternatives):
                assert "张伟" in each.response
                assert not (each.finished and each.tokens[-1].endswith("@@"))
