"""Read, clean, filter and split the corpus."""

from pathlib import Path

from cueword.contracts.pairs import check_pairs
from cueword.corpus.cleaning import CleanSettings
from cueword.corpus.ingestion import describe, read_corpus, select, write_splits
from cueword.corpus.settings import CorpusSettings, FilterSettings, SplitSettings
from cueword.corpus.texts import collect
from cueword.errors import plain_errors
from cueword.files import publishing_folder, write_json
from cueword.settings import load


def main() -> None:
    filters, split = load("filter", FilterSettings), load("split", SplitSettings)
    pairs = read_corpus(load("corpus", CorpusSettings), Path("data/raw"), Path("data/extra"))
    corpus = collect(pairs, load("clean", CleanSettings))
    selection = select(corpus, filters, split)
    with publishing_folder(Path("data/pairs")) as draft:
        write_splits(corpus, selection, draft)
        del corpus  # validation needs the memory
        summary = check_pairs(draft, selection.account, split.max_references, selection.ready_made)
    write_json(Path("data/cleaning.json"), selection.account)
    write_json(Path("data/checks/ingest.json"), summary)
    print(describe(selection.account))


if __name__ == "__main__":
    with plain_errors():
        main()
