"""Cut every post and response into words."""

from pathlib import Path

from tqdm import tqdm

from cueword.errors import plain_errors
from cueword.files import checksums, publishing_folder, write_json
from cueword.resuming import resume_folder
from cueword.runtime import RuntimeSettings
from cueword.settings import load
from cueword.shards import spreading
from cueword.tables import SPLITS, read_batches, row_count, split_file, write_batches
from cueword.text.segmenter import SegmentSettings, save_segmenter
from cueword.text.segmenting import WORDS_SCHEMA, corpus_segmenter

PAIRS, SEGMENTER = Path("data/pairs"), Path("data/segmenter")


def main() -> None:
    from cueword.contracts.words import check_words  # not at the top, which every worker process imports

    with publishing_folder(SEGMENTER) as draft:
        save_segmenter(load("segment", SegmentSettings), Path("data/dictionary"), draft)
    finished = resume_folder(Path("data/resume/segment"), checksums(SEGMENTER))
    total = sum(row_count(split_file(PAIRS, split)) for split in SPLITS)

    with publishing_folder(Path("data/words")) as draft:
        with (
            spreading(load("runtime", RuntimeSettings)) as spread,
            corpus_segmenter(SEGMENTER, finished, spread) as segmenter,
            tqdm(desc="segmenting", total=total, unit=" pairs", unit_scale=True) as bar,
        ):
            for split in SPLITS:
                words = (segmenter.segment(pairs, bar.update) for pairs in read_batches(split_file(PAIRS, split)))
                write_batches(split_file(draft, split), WORDS_SCHEMA, words)
        summary = check_words(draft, PAIRS)
    write_json(Path("data/checks/segment.json"), summary)


if __name__ == "__main__":
    with plain_errors():
        main()
