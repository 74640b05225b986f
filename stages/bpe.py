"""Learn subwords from the training split, and split every word of the corpus once."""

from pathlib import Path

from cueword.contracts.subwords import check_lexicon
from cueword.errors import plain_errors
from cueword.files import publishing_folder, write_json, write_text
from cueword.settings import load
from cueword.tables import SPLITS, split_file, write_table
from cueword.text.subwords import BpeSettings, build_lexicon, count_words, learn_codes


def main() -> None:
    settings = load("bpe", BpeSettings)
    train, valid, test = (count_words(split_file(Path("data/words"), split)) for split in SPLITS)
    codes = learn_codes(train, settings.merges)
    with publishing_folder(Path("data/subwords")) as draft:
        write_text(draft / "codes.txt", codes)
        write_table(draft / "lexicon.parquet", build_lexicon(codes, train, valid | test, settings.min_count))
        summary = check_lexicon(draft / "lexicon.parquet", len(train | valid | test))
    write_json(Path("data/checks/bpe.json"), summary)


if __name__ == "__main__":
    with plain_errors():
        main()
