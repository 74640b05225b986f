"""Cut every turn into words."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from cueword.core.files import checksums, publishing_folder, write_json
from cueword.core.processes import while_importing
from cueword.core.resuming import resume_folder
from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import language, load
from cueword.core.stamps import stamp
from cueword.core.tables import SPLITS, row_count, split_file
from cueword.core.workers import executor
from cueword.corpus.turns import convert_texts
from cueword.text.cut_store import WORD_LIST, cut_store
from cueword.text.segmenter import SegmentSettings, save_segmenter
from cueword.workspace.stage import stage

PAIRS, SEGMENTER = Path("data/pairs"), Path("data/segmenter")
FEW_TURNS = 15_000  # are cut in about the time that another process takes to load pkuseg


def write_words(folder: Path, total: int) -> None:
    store = resume_folder(Path("data/resume/segment"), checksums(SEGMENTER), stamp("cueword.text.cut_store"))
    runtime = load("runtime", RuntimeSettings)
    with (
        executor(runtime if total > FEW_TURNS else replace(runtime, workers=1)) as execute,
        cut_store(SEGMENTER, store, execute) as cuts,
        tqdm(desc="segmenting", total=total, unit=" turns", unit_scale=True) as bar,
    ):
        segment = partial(cuts.segment, advance=bar.update)
        for split in SPLITS:
            convert_texts(split_file(PAIRS, split), split_file(folder, split), WORD_LIST, segment)


def main() -> None:
    with publishing_folder(SEGMENTER) as draft:
        save_segmenter(load("segment", SegmentSettings), Path("data/dictionary"), draft, language())
    with publishing_folder(Path("data/words")) as draft:
        if (total := sum(row_count(split_file(PAIRS, split)) for split in SPLITS)) > FEW_TURNS:
            write_words(draft, total)  # its workers leave no core free for an import
        else:
            while_importing("great_expectations", partial(write_words, draft, total))
        from cueword.contracts.words import check_words

        summary = check_words(draft, PAIRS)
    write_json(Path("data/checks/segment.json"), summary)


if __name__ == "__main__":
    with stage():
        main()
