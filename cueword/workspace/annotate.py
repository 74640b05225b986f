"""`cueword annotate`: hands out rating sheets, and puts those that come back under DVC.

Blank sheets stay out of DVC, or a forced checkout would put a blank one back over a rater's work.
"""

import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dvc.repo import Repo

from cueword.core.errors import CuewordError
from cueword.core.files import publishing, sha256
from cueword.core.settings import load, read_params
from cueword.corpus.held_out import HeldOut
from cueword.evaluation.ratings.faults import describe
from cueword.evaluation.ratings.handout import new_items, next_round, write_round
from cueword.evaluation.ratings.imported import is_imported, read_ratings
from cueword.evaluation.ratings.keys import Item, read_keys
from cueword.evaluation.ratings.reading import SKIPPED_SUFFIXES, sheet_files
from cueword.evaluation.ratings.returns import Returns, read_returns
from cueword.evaluation.ratings.settings import RatingSettings
from cueword.evaluation.runs import nearest
from cueword.workspace.metrics import read_runs
from cueword.workspace.repo import DATA, open_project

SHEETS, KEYS = DATA / "ratings", DATA / "rating_keys"


def hand_out(again: bool) -> None:
    """With `again`, rows that were handed out and are still unrated come once more."""
    with open_project() as repo:
        settings = load("ratings", RatingSettings)
        test, said = _responses(settings)
        returns = read_returns(_sheets(sheet_files(SHEETS)), _keys())
        turn = next_round(SHEETS, KEYS)
        given = {code: returns.items[code] for code in returns.answered()} if again else returns.items
        if items := new_items(test, said, given, settings, turn):
            write_round(items, SHEETS, KEYS / f"key-{turn}.json")
        _track(repo, returns)
    for sheet, rows in Counter(item.sheet for item in items).items():
        print(f"{SHEETS / sheet}: {rows:,} rows")
    if items:
        print(f"Their key is under DVC: commit {KEYS}/key-{turn}.json.dvc.")
        print(f"Give each rater their own sheet, and nothing from {KEYS}. Then: cueword annotate --collect FILE...")
    elif again:
        print("No new sheets: every rater has rated every response.")
    else:
        print("No new sheets: every rater has been given every response. --again repeats those that are unrated.")


def collect(files: Sequence[Path]) -> None:
    with open_project() as repo:
        items, columns = _keys(), load("ratings", RatingSettings).columns
        read_ratings(list(filter(is_imported, files)), columns)  # a faulty file is refused before any is copied
        filled = read_returns(_sheets(files), items).filled
        if blank := [path for path in _sheets(files) if path not in filled]:
            raise CuewordError(f"{blank[0]} has no answers. Was it saved after it was filled in?")
        for path in files:
            _copy_in(path)
        returns = read_returns(_sheets(sheet_files(SHEETS)), items)
        imported = read_ratings(list(filter(is_imported, sheet_files(SHEETS))), columns)
        _track(repo, returns)
    for fault in returns.faults():
        print(describe(fault))
    raters = Counter(returns.table()["rater"].to_pylist())
    if not raters and not imported:
        print(f"There are no ratings in {SHEETS}.")
        return
    counts = [f"{count:,} by {rater}" for rater, count in sorted(raters.items())]
    counts += [f"{count:,} rows in {file}" for file, count in Counter(row.file for row in imported).items()]
    print(f"Ratings: {', '.join(counts)}.")
    print(f"Next: dvc repro, then commit the .dvc files in {SHEETS} and {KEYS}")


def _responses(settings: RatingSettings) -> tuple[HeldOut, dict[str, list[str]]]:
    beam = settings.rated_beam(read_params()["beams"])
    try:
        evaluation = read_runs()
    except FileNotFoundError:
        raise CuewordError("not every system has responses yet: run `dvc repro` first") from None
    said = evaluation.responses
    return evaluation.test, {system: said[nearest(said, system, beam)] for system in evaluation.systems}


def _sheets(paths: Sequence[Path]) -> list[Path]:
    return [path for path in paths if not is_imported(path)]


def _keys() -> dict[str, Item]:
    """In a clone without its data, everything would look as if it had never been handed out."""
    for pointer in sorted([*KEYS.glob("*.dvc"), *SHEETS.glob("*.dvc")]):
        if not (path := pointer.with_suffix("")).exists():
            raise CuewordError(f"{path} is missing. Get it with `dvc pull`, or drop it with `dvc remove {pointer}`")
    return read_keys(KEYS)


def _copy_in(source: Path) -> None:
    """The name gains a hash of the contents, so nothing is overwritten."""
    digest = sha256(source)
    if digest not in map(sha256, sheet_files(SHEETS)):
        suffix = "" if source.suffix.lower() in SKIPPED_SUFFIXES else source.suffix  # contents tell the format
        with publishing(SHEETS / f"{source.stem.lstrip('.~$')}.{digest[:8]}{suffix}") as draft:
            shutil.copyfile(source, draft)


def _track(repo: Repo, returns: Returns) -> None:
    """A folder of sheets is added whole, since git ignores pointers inside it."""
    filled = [*returns.filled, *filter(is_imported, sheet_files(SHEETS))]
    sheets = {SHEETS / path.relative_to(SHEETS).parts[0] for path in filled}
    if paths := sorted([*sheets, *KEYS.glob("key-*.json")]):
        repo.scm_context.quiet = True  # or it asks for a `git add` even when nothing changed
        repo.add(list(map(str, paths)))
