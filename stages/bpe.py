"""Learn subwords from the training split, and split every word of the corpus once."""

from functools import partial
from pathlib import Path

from cueword.core.files import publishing_folder, write_json, write_text
from cueword.core.processes import while_importing
from cueword.core.settings import load
from cueword.core.tables import SPLITS, split_file, write_table
from cueword.text.subwords import BpeSettings, build_lexicon, count_words, learn_codes
from cueword.workspace.stage import stage


def write_subwords(folder: Path) -> int:
    """Gives the number of distinct words."""
    settings = load("bpe", BpeSettings)
    train, valid, test = (count_words(split_file(Path("data/words"), split)) for split in SPLITS)
    counted = {word: count for word, count in train.items() if count}
    write_text(folder / "codes.txt", codes := learn_codes(counted, settings.merges))
    write_table(folder / "lexicon.parquet", build_lexicon(codes, counted, train | valid | test, settings.min_count))
    return len(train | valid | test)


def main() -> None:
    with publishing_folder(Path("data/subwords")) as draft:
        words = while_importing("great_expectations", partial(write_subwords, draft))
        from cueword.contracts.subwords import check_lexicon

        summary = check_lexicon(draft / "lexicon.parquet", words)
    write_json(Path("data/checks/bpe.json"), summary)


if __name__ == "__main__":
    with stage():
        main()
