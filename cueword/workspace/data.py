"""What params.yaml says of the corpus and of the other files under data/."""

from pathlib import Path

from cueword.core.errors import note
from cueword.core.settings import language, load
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.sources import folder_sources, select_sources
from cueword.text.segmenter import SegmentSettings, check_sources


def check_data(data: Path) -> None:
    if not select_sources(load("corpus", CorpusSettings), data / "raw") and folder_sources(data / "raw"):
        note(f"corpus.files is empty, so the starter corpus is read, not the files in {data / 'raw'}")
    check_sources(load("segment", SegmentSettings), data / "dictionary", language())
