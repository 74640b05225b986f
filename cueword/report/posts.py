"""What the page's browser is given: every held-out post, with each run's response and that response's scores.

It is the only part of a report that holds text of the corpus. It goes by columns, to keep the page small.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from cueword.evaluation.outcome import RUN, TEXT
from cueword.evaluation.runs import Evaluation, Run
from cueword.report.results import Scores
from cueword.report.scoreboard import scale


def browsable(evaluation: Evaluation, responses: pd.DataFrame, scores: Scores) -> dict[str, Any] | None:
    """`responses` is the table of `response_scores`."""
    if not scores.settings.examples:
        return None
    names = dict.fromkeys([*scores.settings.headline, *scores.described])
    metrics = {name: scores.described[name] for name in names if name in responses}
    tables, controls, runs = dict(list(responses.groupby(RUN))), scores.controls.get("names", {}).values(), []
    for run in [*scores.runs, *map(Run, controls)]:
        table, told = tables[str(run)], evaluation.outputs.get(run, {})
        own = {name: each for name, each in metrics.items() if table[name].notna().any()}
        runs.append(
            {
                "system": run.system,
                "beam": run.width,
                "control": run.system in controls,
                "responses": _with_cues(table[TEXT].tolist(), told),
                "unfinished": [row for row, finished in enumerate(told.get("finished", ())) if finished is False],
                "scores": {name: _whole(table[name] * scale(own[name]) * 10 ** own[name].digits) for name in own},
            }
        )
    parts = ("label", "description", "better", "digits")
    return {
        "size": scores.settings.examples,
        "posts": evaluation.test.posts,
        "contexts": evaluation.test.contexts,
        "references": evaluation.test.references,
        "metrics": {name: {part: getattr(metric, part) for part in parts} for name, metric in metrics.items()},
        "runs": runs,
    }


def _whole(numbers: pd.Series) -> list[int | None]:
    return [None if number != number else round(number) for number in numbers.tolist()]


def _with_cues(texts: list[str], told: Mapping[str, list[Any]]) -> list[str | list[str]]:
    """A response that has cue words is a list of parts, in which every second is one of them."""
    found: list[str | list[str]] = [*texts]
    for row, (spans, cues) in enumerate(zip(told.get("spans", ()), told.get("says_cue", ()), strict=False)):
        if cues and any(cues):
            parts = [""]
            for span, cue in zip(spans, cues, strict=True):
                word = span.lstrip() if cue else ""
                parts[-1] += span.removesuffix(word)
                parts += [word, ""] if cue else []
            found[row] = parts
    return found
