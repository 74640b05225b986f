"""Choose the words that DVS2S can always say."""

from pathlib import Path

from cueword.contracts.tables import check_function_words
from cueword.errors import plain_errors
from cueword.files import publishing_folder, write_json
from cueword.settings import load
from cueword.text.arrays import TABLES, save_arrays
from cueword.text.function_words import FunctionWordSettings, function_words
from cueword.text.vocabulary import Vocabulary


def main() -> None:
    vocabulary = Vocabulary.read(Path("data/ids"))
    words = function_words(vocabulary, load("function_words", FunctionWordSettings))
    summary = check_function_words(words, len(vocabulary))
    with publishing_folder(Path("data/labels/dvs2s")) as draft:
        save_arrays(words, draft / TABLES)
    write_json(Path("data/checks/function_words.json"), summary)
    print(f"{len(words['function_words']):,} of {len(vocabulary):,} tokens are function words")


if __name__ == "__main__":
    with plain_errors():
        main()
