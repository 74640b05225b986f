import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cueword.contracts.suite import ContractError, Summary, between, enforce, has_rows, holds
from cueword.evaluation.runs import NO_BEAM, Run
from cueword.evaluation.scores import holds_pseudonyms

PSEUDONYMS = r"([A-Za-z0-9_-]{8}|[A-Za-z0-9_-]{5}( [A-Za-z0-9_-]{5})*)?"


def check_scores(tables: Mapping[Run, pd.DataFrame], posts: int, controls: Collection[str] = ()) -> Summary:
    """These tables go into git, so the suite also holds that they are numbers and pseudonyms only."""
    facts = pd.concat(_score_facts(table, run.system in controls) for run, table in tables.items())
    expectations = [
        has_rows(len(tables) * posts, "there is a row for each run, control and held-out post"),
        holds("first", "no post comes twice in a run"),
        holds("finite", "every score and count is a finite number"),
        holds("hashed", "posts, responses and n-grams appear only as pseudonyms"),
    ]
    return enforce("per-post scores", facts, expectations)


def check_metrics(
    metrics: Mapping[str, Any], significance: Mapping[str, Any], bounds: Mapping[str, tuple[float, float]]
) -> Summary:
    controls = significance.get("controls", {}).get("scores", {})
    scores = significance["scores"] | {name: {NO_BEAM: found} for name, found in controls.items()}
    facts = pd.DataFrame(
        _metric_facts(name, value, bounds[name], scores[system][beam].get(name, {}))
        for system, beams in metrics.items()
        for beam, values in beams.items()
        for name, value in values.items()
    )
    if not any(values for system in metrics.keys() - controls for values in metrics[system].values()):
        raise ContractError("metrics: no system has a score on any of them. Add one that needs only text, as bleu does")

    def holds_of_all(column: str, description: str) -> Any:
        """A plug-in's author needs to know which metric it is."""
        broken = ", ".join(facts["metric"][~facts[column]].unique())
        return holds(column, f"{description} (see {broken})" if broken else description)

    expectations = [
        holds_of_all("possible", "every metric is finite and within its range"),
        holds_of_all("ordered", "every interval is finite and runs from low to high"),
        between("p", 0, 1, "every p-value is between 0 and 1"),
        holds("corrected", "no corrected p-value is below the plain one"),
    ]
    return enforce("metrics", facts, expectations)


def _score_facts(table: pd.DataFrame, control: bool) -> pd.DataFrame:
    pseudonyms = list(filter(holds_pseudonyms, table))
    given = table.drop(columns=pseudonyms)
    # A mean may leave a post out, and the person has no score against references where there is only their own.
    skipped = given.isna() & np.array([control or "." not in name for name in given], bool)
    finite = np.isfinite(given.apply(pd.to_numeric, errors="coerce").astype(float)) | skipped
    hashed = pd.DataFrame({name: table[name].str.fullmatch(PSEUDONYMS) for name in pseudonyms})
    return pd.DataFrame(
        {
            "first": ~table["post"].duplicated(),
            "finite": finite.all(axis="columns"),
            "hashed": hashed.all(axis="columns"),
        }
    )


def _metric_facts(name: str, value: float, bounds: tuple[float, float], result: Mapping[str, float]) -> dict[str, Any]:
    intervals = [(result[f"{of}low"], result[f"{of}high"]) for of in ("", "delta_") if f"{of}low" in result]
    return {
        "metric": name,
        "possible": math.isfinite(value) and bounds[0] <= value <= bounds[1],
        "ordered": all(-math.inf < start <= end < math.inf for start, end in intervals),
        "p": result.get("p", 1.0),
        "corrected": result.get("p", 1.0) <= result.get("p_adjusted", 1.0) <= 1,
    }
