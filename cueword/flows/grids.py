"""A sweep's points, and its table of the mean and the spread."""

import statistics
from collections.abc import Mapping, Sequence

from dvc.exceptions import DvcException
from dvc.utils.hydra import get_hydra_sweeps
from hydra.errors import HydraException

from cueword.core.errors import CuewordError
from cueword.flows.artifacts import Metrics, number, plain, table
from cueword.flows.settings import FlowSettings

Results = Mapping[str, Mapping[str, Metrics]]  # by point, then by experiment


class Grid:
    def __init__(self, grid: Sequence[str], seeds: Sequence[int], settings: FlowSettings) -> None:
        keys = list(map(_key, grid))
        if {settings.seed_key, settings.seed_key.removesuffix("s")} & {*keys}:
            raise CuewordError(f"give the values of {settings.seed_key} as seeds, with --seed")
        if len(set(keys)) < len(keys):
            raise CuewordError("give each key once, with all its values: KEY=A,B")
        try:
            points = [each["params.yaml"] for each in get_hydra_sweeps({"params.yaml": list(grid)})]
        except (DvcException, HydraException, ValueError) as error:
            raise CuewordError(f"a grid is written KEY=A,B, and {' '.join(grid)} is not: {error}") from None
        self.fixed = [each for each in settings.sweep_overrides if _key(each) not in keys]
        setting = settings.seed_key + ("=[{}]" if settings.seed_key.endswith(".seeds") else "={}")
        self.runs = [  # the name of each one's point, and all that it sets
            (" ".join(point) or "as it is", [*point, *self.fixed, setting.format(seed)])
            for point in points
            for seed in dict.fromkeys(seeds)
        ]


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def summarise(results: Results, columns: Sequence[str], fixed: Sequence[str]) -> str:
    """Markdown: the table, then what it says of margins, then the experiments behind each setting."""
    rows, known = [], set[str]()
    spreads: dict[str, float] = {}
    for point, runs in results.items():
        for group in dict.fromkeys(group for run in runs.values() for group in run):
            seeds = [run[group] for run in runs.values() if group in run]
            known = known.union(*seeds)
            row = [point, group, str(len(seeds))]
            for column in columns:
                values = [seed[column] for seed in seeds if column in seed]
                row.append(number(statistics.fmean(values)) if values else "")
                if len(values) > 1:
                    row[-1] += f" ± {(spread := statistics.stdev(values)):.2g}"
                    spreads[column] = max(spreads.get(column, 0), spread)
            rows.append(row)
    if unknown := [column for column in columns if column not in known]:
        raise CuewordError(
            f"no experiment has {', '.join(unknown)}. They are kept: choose among {', '.join(sorted(known))}"
        )
    # Two runs that differ only by seed differ with a deviation of √2 σ, and rarely by more than twice that.
    margins = ", ".join(f"{column} {2 * 2**0.5 * spread:.2g}" for column, spread in spreads.items())
    advice = [plain(f"Margins that would absorb the widest of these spreads: {margins}.")] if margins else []
    names = "\n".join(f"- {plain(point)}: {', '.join(runs)}" for point, runs in results.items())
    shared = [f"Every experiment had {plain(' '.join(fixed))}."] if fixed else []
    return "\n\n".join([table(["Setting", "Of", "Seeds", *columns], rows), *advice, names, *shared])
