"""A grid of parameters, each point with several seeds, and a verdict on them."""

from prefect import flow
from pydantic import PositiveInt

from cueword.core.errors import CuewordError
from cueword.flows.artifacts import Metrics, publish
from cueword.flows.experiments import Experiments
from cueword.flows.grids import Grid, summarise
from cueword.flows.project import Project


@flow(persist_result=False)
def sweep(
    grid: list[str] | None = None,
    seeds: list[int] | None = None,
    metrics: list[str] | None = None,
    jobs: PositiveInt | None = None,
) -> str:
    """Run every combination of values with every seed as a DVC experiment, and test each against the first.

    Args:
        grid: Such as network.hidden=128,256, as `dvc exp run -S` reads it. With none, only the seed varies.
        seeds: By default, flows.seeds of params.yaml.
        metrics: Those that are tested and shown. By default, flows.sweep_metrics.
        jobs: Stages that run at once. By default, flows.jobs.
    """
    project = Project.here()
    plan = Grid(grid or [], seeds or project.settings.seeds, project.settings)
    results: dict[str, dict[str, Metrics]] = {}
    failures = []
    with project.alone("sweep"):
        experiments = Experiments(project)
        for _, overrides in plan.runs:
            experiments.check(overrides)
        for point, overrides in plan.runs:
            try:
                results[point] = results.get(point, {}) | experiments.run(overrides, jobs)
            except CuewordError as error:  # one bad point does not cost the others
                failures.append(f"{' '.join(overrides)}: {error}")
    summary, columns = "", metrics or project.settings.sweep_metrics
    if results:
        summary = experiments.conclude(results, columns, summarise(results, columns, plan.fixed))
        publish("sweep", "The verdict, and mean ± standard deviation across seeds.", summary)
    if failures:
        count = f"{len(failures)} of {len(plan.runs)} experiments failed."
        raise CuewordError("\n".join([count, *failures, "", summary]).strip())
    return summary
