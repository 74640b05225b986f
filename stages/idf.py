"""Rank the subwords by idf, and write the corpus as those ranks."""

from functools import partial
from pathlib import Path

from cueword.core.files import publishing_folder, write_json
from cueword.core.processes import while_importing
from cueword.core.settings import load
from cueword.core.tables import SPLITS, read_table, row_count, split_file, write_table
from cueword.corpus.turns import Links, convert_texts
from cueword.text.idf import IdfSettings, WordEncoder, build_vocabulary
from cueword.text.ragged import ID_LIST
from cueword.text.subwords import BpeSettings
from cueword.workspace.stage import stage

WORDS = Path("data/words")


def write_ids(folder: Path, min_count: int) -> None:
    lexicon = read_table(Path("data/subwords/lexicon.parquet"))
    vocabulary = build_vocabulary(lexicon, split_file(WORDS, "train"), min_count)
    encode = WordEncoder(lexicon, vocabulary.ids)
    write_table(folder / "vocabulary.parquet", vocabulary.table)
    for split in SPLITS:
        convert_texts(
            split_file(WORDS, split), split_file(folder, split), ID_LIST, lambda words: encode(words).to_arrow()
        )


def main() -> None:
    settings, min_count = load("idf", IdfSettings), load("bpe", BpeSettings).min_count
    with publishing_folder(Path("data/ids")) as draft:
        while_importing("great_expectations", partial(write_ids, draft, min_count))
        from cueword.contracts.ids import check_ids, check_vocabulary

        pairs = len(Links.read(split_file(WORDS, "train")).posts)
        summary = check_vocabulary(draft / "vocabulary.parquet", min_count, pairs)
        summary += check_ids(draft, WORDS, settings.max_unknown_rate)
    write_json(Path("data/checks/idf.json"), summary)
    print(f"The vocabulary has {row_count(Path('data/ids/vocabulary.parquet')):,} tokens")


if __name__ == "__main__":
    with stage():
        main()
