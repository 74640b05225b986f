"""Read, clean, filter and split the corpus."""

from functools import partial
from pathlib import Path
from typing import Any

from cueword.core.files import publishing_folder, write_json
from cueword.core.processes import while_importing
from cueword.core.settings import language, load
from cueword.corpus.cleaning import CleanSettings
from cueword.corpus.filtering import FilterSettings
from cueword.corpus.ingestion import describe, read_corpus, select, write_splits
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.splitting import SplitSettings
from cueword.workspace.stage import stage


def write_pairs(folder: Path) -> tuple[dict[str, Any], frozenset[str]]:
    """Gives the account of what was dropped, and which splits came ready-made."""
    filters, split = load("filter", FilterSettings), load("split", SplitSettings)
    cleaning = load("clean", CleanSettings)
    corpus = read_corpus(Path("data"), load("corpus", CorpusSettings), language(), cleaning, split.kept)
    selection = select(corpus, filters, split, cleaning)
    write_splits(corpus, selection, folder)
    return selection.account, selection.ready_made


def main() -> None:
    with publishing_folder(Path("data/pairs")) as draft:
        account, ready_made = while_importing("great_expectations", partial(write_pairs, draft))
        from cueword.contracts.pairs import check_pairs

        summary = check_pairs(draft, account, load("split", SplitSettings).max_references, ready_made)
    write_json(Path("data/cleaning.json"), account)
    write_json(Path("data/checks/ingest.json"), summary)
    print(describe(account))


if __name__ == "__main__":
    with stage():
        main()
