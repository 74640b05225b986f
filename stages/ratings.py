"""Read the filled rating sheets and any ratings made elsewhere, and name the cells that cannot be counted."""

import sys
from pathlib import Path

from cueword.core.files import publishing_folder, write_json
from cueword.core.settings import load
from cueword.core.tables import write_table
from cueword.evaluation.ratings.faults import describe
from cueword.evaluation.ratings.imported import is_imported, read_ratings
from cueword.evaluation.ratings.keys import read_keys
from cueword.evaluation.ratings.reading import sheet_files
from cueword.evaluation.ratings.returns import read_returns
from cueword.evaluation.ratings.settings import RatingSettings
from cueword.workspace.stage import stage

SHEETS = Path("data/ratings")


def main() -> None:
    tables = list(filter(is_imported, files := sheet_files(SHEETS)))
    imported = read_ratings(tables, load("ratings", RatingSettings).columns)
    returns = read_returns([path for path in files if path not in tables], read_keys(Path("data/rating_keys")))
    ratings, faults = returns.table(), returns.faults()
    summary = []
    if len(ratings):
        from cueword.contracts.ratings import check_ratings  # seconds of imports, which most projects are spared

        summary = check_ratings(ratings)

    with publishing_folder(Path("data/rated")) as folder:
        write_table(folder / "ratings.parquet", ratings)
        write_json(folder / "imported.json", {"format_version": 1, "rows": list(map(vars, imported))})
        write_json(folder / "faults.json", faults)
    write_json(Path("data/checks/ratings.json"), summary)
    for fault in faults:
        print(f"note: {describe(fault)}", file=sys.stderr)
    for path in [*returns.filled, *tables]:
        if not (SHEETS / f"{path.relative_to(SHEETS).parts[0]}.dvc").exists():
            print(f"note: {path} counts, but DVC has no copy of it: run `cueword annotate --collect`", file=sys.stderr)


if __name__ == "__main__":
    with stage():
        main()
