"""Gather all that one entry of `systems` needs into a folder that works anywhere."""

import sys
from pathlib import Path

from cueword.core.files import publishing_folder
from cueword.core.seeds import SEEDS, seed_folder
from cueword.core.settings import load
from cueword.corpus.cleaning import CleanSettings
from cueword.systems.bundle import (
    ANSWERS,
    CODES,
    INDEX,
    MODEL,
    NOTICE,
    OPENINGS,
    PRETRAINED,
    REVERSE,
    SEGMENTER,
    VOCABULARY,
    Bundle,
    copy_parts,
    write_manifest,
)
from cueword.workspace.lineup import SystemEntry, read_lineup
from cueword.workspace.stage import stage
from cueword.workspace.systems import load_system_recipe

DATA = Path("data")


def main(name: str) -> None:
    for place, seed in enumerate(read_lineup().system_seeds(name)):
        write_bundle(name, place, seed_folder(DATA / "models" / name, seed))


def write_bundle(name: str, place: int, folder: Path) -> None:
    entry = read_lineup().systems[name]
    recipe = load_system_recipe(name, entry)
    kept, settings = recipe.kept, recipe.settings
    cleaning = kept.cleaning if kept else load("clean", CleanSettings)
    with publishing_folder(folder) as draft:
        copy_parts(kept_parts(kept) if kept else trained_parts(entry, place), draft)
        if (draft / MODEL).exists() and settings.opening_discount and not (draft / OPENINGS).exists():
            # Imported here, as torch and pyarrow take seconds that other systems are spared.
            from cueword.systems.openings import write_openings

            write_openings(draft, DATA, settings, kept)
        if entry.type == "file":
            copy_parts({ANSWERS: DATA / "answers" / f"{name}.json"}, draft)
        elif recipe.plugin:
            recipe.plugin.write_files(DATA, draft, settings)
        write_manifest(draft, entry.type, cleaning, settings, bool(kept and kept.old_spacing), entry.description)


def kept_parts(kept: Bundle) -> dict[str, Path]:
    """Less any corpus text, which a system on kept weights never gives."""
    return {file: kept.folder / file for file in kept.files if file.partition("/")[0] not in (INDEX, NOTICE)}


def trained_parts(entry: SystemEntry, place: int) -> dict[str, Path]:
    if entry.finetuned:
        seed = read_lineup().finetuned[entry.finetuned].seeds[place] if place else None
        weights = seed_folder(DATA / "weights" / entry.finetuned, seed)
        return {f"{PRETRAINED}/{path.name}": path for path in weights.iterdir() if path.name != SEEDS}
    if not entry.model:
        return {}
    parts = {SEGMENTER: DATA / "segmenter", CODES: DATA / "subwords/codes.txt", VOCABULARY: DATA / "ids" / VOCABULARY}
    for part, model in zip((MODEL, REVERSE), entry.models, strict=False):
        weights = seed_folder(DATA / "weights" / model, read_lineup().later_seed(model, place))
        parts |= {f"{part}/{path.name}": path for path in weights.iterdir() if path.name != SEEDS}
    return parts


if __name__ == "__main__":
    with stage():
        main(sys.argv[1])
