"""A grid of parameters, each point with several seeds, and one table of the mean and the spread."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence

from dvc.exceptions import DvcException
from dvc.utils.hydra import get_hydra_sweeps
from hydra.errors import HydraException
from prefect import flow, get_run_logger
from pydantic import PositiveInt

from pipelines import artifacts
from pipelines.artifacts import Metrics, number
from pipelines.errors import FlowError
from pipelines.experiments import Experiments
from pipelines.project import Project


@flow(persist_result=False)
def sweep(
    grid: list[str] | None = None,
    seeds: list[int] | None = None,
    metrics: list[str] | None = None,
    jobs: PositiveInt | None = None,
) -> str:
    """Run every combination of values with every seed as a DVC experiment, and tabulate mean and spread.

    Args:
        grid: Such as network.hidden=128,256, as `dvc exp run -S` reads it. With none, only the seed varies.
        seeds: By default, flows.seeds of params.yaml.
        metrics: The table's columns. By default, flows.sweep_metrics.
        jobs: Stages that run at once. By default, flows.jobs.
    """
    project = Project.here()
    settings = project.settings
    points = _points(grid or [], settings.seed_key)
    fixed = [each for each in settings.sweep_overrides if _key(each) not in map(_key, grid or [])]
    seeding = [f"{settings.seed_key}={seed}" for seed in dict.fromkeys(seeds or settings.seeds)]
    results: dict[str, dict[str, Metrics]] = defaultdict(dict)  # by point, then by experiment
    failures = []
    with project.alone("sweep"):
        experiments = Experiments(project)
        for point in points:
            experiments.check([*point, *fixed, seeding[0]])
        for point, seed in ((point, seed) for point in points for seed in seeding):
            name = experiments.name(overrides := [*point, *fixed, seed])
            try:
                if experiments.commit(name):
                    get_run_logger().info("%s has already run, as %s", " ".join(overrides), name)
                else:
                    experiments.run(overrides, jobs or settings.jobs)
            except FlowError as error:  # one bad point does not cost the others
                failures.append(f"{' '.join(overrides)}: {error}")
            else:
                scores = artifacts.read_metrics(project, revision=experiments.commit(name))
                results[" ".join(point) or "as it is"][name] = scores
    summary = summarise(results, metrics or settings.sweep_metrics) if results else ""
    if summary:
        if fixed:
            summary += f"\n\nEvery experiment had {artifacts.plain(' '.join(fixed))}."
        artifacts.publish("sweep", "Mean ± standard deviation across seeds.", summary)
    if failures:
        total = len(points) * len(seeding)
        raise FlowError("\n".join([f"{len(failures)} of {total} experiments failed.", *failures, "", summary]).strip())
    return summary


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def _points(grid: Sequence[str], seed_key: str) -> list[list[str]]:
    keys = list(map(_key, grid))
    if seed_key in keys:
        raise FlowError(f"give the values of {seed_key} as seeds, with --seed")
    if len(set(keys)) < len(keys):
        raise FlowError("give each key once, with all its values: KEY=A,B")
    try:
        return [list(each["params.yaml"]) for each in get_hydra_sweeps({"params.yaml": list(grid)})]
    except (DvcException, HydraException, ValueError) as error:
        raise FlowError(f"a grid is written KEY=A,B, and {' '.join(grid)} is not: {error}") from None


def summarise(results: Mapping[str, Mapping[str, Metrics]], columns: Sequence[str]) -> str:
    """Markdown: the table, then what it says of margins, then the experiments behind each setting."""
    rows, known = [], set()
    spreads: dict[str, float] = {}
    for point, runs in results.items():
        for group in dict.fromkeys(group for run in runs.values() for group in run):
            seeds = [run[group] for run in runs.values() if group in run]
            known |= set(seeds[0])
            row = [point, group, str(len(seeds))]
            for column in columns:
                values = [seed[column] for seed in seeds if column in seed]
                row.append(number(statistics.fmean(values)) if values else "")
                if len(values) > 1:
                    row[-1] += f" ± {(spread := statistics.stdev(values)):.2g}"
                    spreads[column] = max(spreads.get(column, 0), spread)
            rows.append(row)
    if unknown := [column for column in columns if column not in known]:
        raise FlowError(
            f"no experiment has {', '.join(unknown)}. They are kept: choose among {', '.join(sorted(known))}"
        )
    # Two runs that differ only by seed differ with a deviation of √2 σ, and rarely by more than twice that.
    margins = ", ".join(f"{column} {2 * 2**0.5 * spread:.2g}" for column, spread in spreads.items())
    advice = [artifacts.plain(f"Margins that would absorb the widest of these spreads: {margins}.")] if margins else []
    names = "\n".join(f"- {artifacts.plain(point)}: {', '.join(runs)}" for point, runs in results.items())
    return "\n\n".join([artifacts.table(["Setting", "Of", "Seeds", *columns], rows), *advice, names])
