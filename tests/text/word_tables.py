"""Takes dialogues of word lists through the text stages."""

from contextlib import chdir

import pyarrow as pa

from cueword.core.files import write_json
from cueword.core.tables import SPLITS, read_table, split_file, write_table
from cueword.corpus.turns import turns_schema
from cueword.text.cut_store import WORD_LIST
from cueword.text.ids import read_ids
from cueword.text.vocabulary import Vocabulary
from stages import bpe, idf


def turns_table(dialogues, extra=(), text=WORD_LIST):
    """Each dialogue is one example, whose response is its last turn."""
    earlier, responses = [], []
    for number, (*turns, response) in enumerate([*dialogues, *extra]):
        is_extra = number >= len(dialogues)
        earlier += [(turn, len(earlier) + at - 1 if at else -1, None, is_extra) for at, turn in enumerate(turns)]
        responses.append((response, len(earlier) - 1, f"{number:016x}", is_extra))
    return pa.table(list(map(list, zip(*earlier, *responses, strict=True))), schema=turns_schema(text))


def write_words(root, train, held_out=None, extra=()):
    (root / "data/words").mkdir(parents=True, exist_ok=True)
    for split in SPLITS:
        table = turns_table(train, extra) if split == "train" else turns_table(held_out or train)
        write_table(split_file(root / "data/words", split), table)


def build_ids(root, train, held_out=None, merges=1000, min_count=1, **sections):
    write_words(root, train, held_out)
    params = {"bpe": {"merges": merges, "min_count": min_count}, "idf": {"max_unknown_rate": 1}}
    write_json(root / "params.yaml", params | sections)
    with chdir(root):
        bpe.main()
        idf.main()
    return Vocabulary.read(root / "data/ids")


def id_pairs(root, split):
    return list(zip(*(side.to_lists() for side in read_ids(root / "data/ids", split)), strict=True))


def column(root, table, name):
    return read_table(root / "data" / f"{table}.parquet")[name].to_pylist()


def labelled_by(*methods):
    """The sections of params.yaml under which the labels stage works for these methods."""
    return {
        "models": {name: {"method": name} for name in methods},
        "systems": {name: {"model": name} for name in methods},
    }
