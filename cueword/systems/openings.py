"""Adds a model's usual openings to its bundle, for search to discount."""

from pathlib import Path

from cueword.core.devices import choose_device, one_thread
from cueword.core.tables import split_file
from cueword.corpus.turns import Links, read_column
from cueword.models.storage import load_model, save_tensors
from cueword.search.openings import sampled_rows, usual_openings
from cueword.search.settings import SearchSettings
from cueword.systems.bundle import MODEL, OPENINGS, Bundle
from cueword.systems.trained import TrainedSystem
from cueword.text.ids import read_ids
from cueword.text.ragged import Ragged


def write_openings(folder: Path, data: Path, settings: SearchSettings, kept: Bundle | None) -> None:
    with one_thread():
        model = load_model(folder / MODEL, choose_device("cpu"))
        if kept:  # its vocabulary is its own
            sources = _sources_from_text(TrainedSystem(kept, "cpu"), split_file(data / "pairs", "train"), settings)
        else:
            sources, _ = read_ids(data / "ids", "train", model.context_turns, settings.max_post_length)
        save_tensors({"usual": usual_openings(model, sources)}, folder / OPENINGS)


def _sources_from_text(system: TrainedSystem, path: Path, settings: SearchSettings) -> Ragged:
    links, texts = Links.read(path), read_column(path, "text")
    rows = links.posts[sampled_rows(len(links.posts))].tolist()
    contexts = [[texts[turn].as_py() for turn in links.context(row)] for row in rows]
    return Ragged.from_lists(system.sources([texts[row].as_py() for row in rows], contexts, settings))
