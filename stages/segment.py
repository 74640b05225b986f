"""Cut every post and response into words."""

from functools import partial
from pathlib import Path

from tqdm import tqdm

from cueword.core.files import checksums, publishing_folder, write_json
from cueword.core.processes import while_importing
from cueword.core.resuming import resume_folder
from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import load
from cueword.core.stamps import stamp
from cueword.core.tables import SPLITS, read_batches, row_count, split_file, write_batches
from cueword.core.workers import executor
from cueword.text.segmenter import SegmentSettings, save_segmenter
from cueword.text.segmenting import WORDS_SCHEMA, corpus_segmenter
from cueword.workspace.stage import stage

PAIRS, SEGMENTER = Path("data/pairs"), Path("data/segmenter")


def write_words(folder: Path) -> None:
    finished = resume_folder(Path("data/resume/segment"), checksums(SEGMENTER), stamp("cueword.text.segmenter"))
    total = sum(row_count(split_file(PAIRS, split)) for split in SPLITS)
    with (
        executor(load("runtime", RuntimeSettings)) as execute,
        corpus_segmenter(SEGMENTER, finished, execute) as segmenter,
        tqdm(desc="segmenting", total=total, unit=" pairs", unit_scale=True) as bar,
    ):
        for split in SPLITS:
            words = (segmenter.segment(pairs, bar.update) for pairs in read_batches(split_file(PAIRS, split)))
            write_batches(split_file(folder, split), WORDS_SCHEMA, words)


def main() -> None:
    with publishing_folder(SEGMENTER) as draft:
        save_segmenter(load("segment", SegmentSettings), Path("data/dictionary"), draft)
    with publishing_folder(Path("data/words")) as draft:
        while_importing("great_expectations", partial(write_words, draft))
        from cueword.contracts.words import check_words

        summary = check_words(draft, PAIRS)
    write_json(Path("data/checks/segment.json"), summary)


if __name__ == "__main__":
    with stage():
        main()
