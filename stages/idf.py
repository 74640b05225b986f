"""Rank the subwords by idf, and write the corpus as those ranks."""

from functools import partial
from pathlib import Path

from tqdm import tqdm

from cueword.core.files import publishing_folder, write_json
from cueword.core.processes import while_importing
from cueword.core.settings import load
from cueword.core.tables import SPLITS, read_batches, read_table, row_count, split_file, write_batches, write_table
from cueword.text.idf import IDS_SCHEMA, IdfSettings, WordEncoder, build_vocabulary
from cueword.text.subwords import BpeSettings
from cueword.workspace.stage import stage

WORDS = Path("data/words")


def write_ids(folder: Path, min_count: int) -> None:
    lexicon, train = read_table(Path("data/subwords/lexicon.parquet")), split_file(WORDS, "train")
    vocabulary = build_vocabulary(lexicon, tqdm(read_batches(train), "counting", unit=" batches"), min_count)
    encoder = WordEncoder(lexicon, vocabulary.ids)
    write_table(folder / "vocabulary.parquet", vocabulary.table)
    for split in SPLITS:
        ids = map(encoder.encode_pairs, read_batches(split_file(WORDS, split)))
        write_batches(split_file(folder, split), IDS_SCHEMA, ids)


def main() -> None:
    settings, min_count = load("idf", IdfSettings), load("bpe", BpeSettings).min_count
    with publishing_folder(Path("data/ids")) as draft:
        while_importing("great_expectations", partial(write_ids, draft, min_count))
        from cueword.contracts.ids import check_ids, check_vocabulary

        summary = check_vocabulary(draft / "vocabulary.parquet", min_count, row_count(split_file(WORDS, "train")))
        summary += check_ids(draft, WORDS, settings.max_unknown_rate)
    write_json(Path("data/checks/idf.json"), summary)
    print(f"The vocabulary has {row_count(Path('data/ids/vocabulary.parquet')):,} tokens")


if __name__ == "__main__":
    with stage():
        main()
