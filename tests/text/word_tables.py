"""Takes pairs of word lists through the text stages."""

from contextlib import chdir

import pyarrow as pa

from cueword.core.files import write_json
from cueword.core.tables import SPLITS, read_table, split_file, write_table
from cueword.text.segmenting import WORDS_SCHEMA
from cueword.text.vocabulary import Vocabulary
from stages import bpe, idf


def write_words(root, train, held_out=None, extra=()):
    (root / "data/words").mkdir(parents=True, exist_ok=True)
    for split in SPLITS:
        pairs = [(*pair, False) for pair in (train if split == "train" else held_out or train)]
        pairs += [(*pair, True) for pair in extra if split == "train"]
        rows = [dict(zip(WORDS_SCHEMA.names, (f"{n:016x}", *pair), strict=True)) for n, pair in enumerate(pairs)]
        write_table(split_file(root / "data/words", split), pa.Table.from_pylist(rows, WORDS_SCHEMA))


def build_ids(root, train, held_out=None, merges=1000, min_count=1, **sections):
    write_words(root, train, held_out)
    params = {"bpe": {"merges": merges, "min_count": min_count}, "idf": {"max_unknown_rate": 1}}
    write_json(root / "params.yaml", params | sections)
    with chdir(root):
        bpe.main()
        idf.main()
    return Vocabulary.read(root / "data/ids")


def column(root, table, name):
    return read_table(root / "data" / f"{table}.parquet")[name].to_pylist()
