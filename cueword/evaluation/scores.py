"""Each metric's per-post statistics: as data/scores keeps them, and as the tables that git holds, with no text."""

import io
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import astuple
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cueword.core.errors import CuewordError
from cueword.core.files import fingerprint, read_json, remove, write_json
from cueword.core.stamps import stamp
from cueword.corpus.held_out import HeldOut
from cueword.evaluation.controls import Controls, Texts
from cueword.evaluation.estimators import Array, Estimator
from cueword.evaluation.metric import Metric
from cueword.evaluation.runs import Evaluation, Run
from cueword.evaluation.signature import Pseudonyms

Columns = dict[str, list[Any]]

DIALOGUE = "dialogue"
_OPENING, _WAYS = 4, 10  # a greeting is shorter than so many turns, and goes on in at least so many ways

APART = "apart"  # no run's name, which ends in its beam


class ScoreStore:
    """A file for each metric, named after all that decides it, so that no metric is measured twice.

    The controls are measured with the systems, which spares a model a second reading of the references.
    """

    def __init__(self, folder: Path, evaluation: Evaluation, metrics: Iterable[Metric], training: Texts = ()) -> None:
        self.controls = Controls(evaluation, training)
        self._folder, self._names = folder, Pseudonyms(evaluation.test)
        self._files = {metric.name: folder / f"{metric.name}-{self._key(metric)}.json" for metric in metrics}

    def has(self, metric: Metric) -> bool:
        return self._files[metric.name].exists()

    def measure(self, metric: Metric) -> None:
        kept = self._measure(metric, self.controls.beside_systems(metric))
        apart = self._measure(metric, self.controls.apart) if self.controls.scores_apart(metric) else {}
        write_json(self._files[metric.name], kept | {APART: apart})

    def read(self, metric: Metric, apart: bool = False) -> dict[Run, Any]:
        """Columns for each run that has the metric, or a number if it is not tested. See `Controls.apart`."""
        kept = read_json(self._files[metric.name])
        kept = kept[APART] if apart else kept
        return {run: kept[str(run)] for run in self.controls.all.outputs if str(run) in kept}

    def each(self, metric: Metric) -> dict[Run, Array]:
        """Each response's score in the order of the posts, for the runs that have one. NaN where it is left out."""
        each, length = {}, len(self._names.posts)
        for apart, rows in ((True, self.controls.rows_apart), (False, range(length))) if metric.tested else ():
            for run, columns in self.read(metric, apart).items():  # whole scores replace those apart
                if (values := metric.each(pd.DataFrame(columns))) is not None:
                    each[run] = pd.Series(values, rows).reindex(range(length)).to_numpy(np.float64)
        return each

    def table(self, run: Run, statistics: Iterable[Columns]) -> pd.DataFrame:
        """In the order of the posts' pseudonyms."""
        responses = list(map(self._names.response, self.controls.all.responses[run]))
        columns = {name: values for each in statistics for name, values in each.items()}
        table = pd.DataFrame({"post": self._names.posts, "response": responses, **self._dialogues, **columns})
        ragged_last = sorted(table, key=lambda name: name.endswith(".ngrams"))
        return _by_post(table[ragged_last]).sort_values("post", ignore_index=True)

    @cached_property
    def _dialogues(self) -> Columns:
        return dialogue_column(self.controls.all.test)

    def tidy(self) -> None:
        for path in set(self._folder.glob("*")) - set(self._files.values()):
            remove(path)

    def _measure(self, metric: Metric, evaluation: Evaluation) -> dict[str, Any]:
        kept = {
            str(run): self._columns(metric, each, len(evaluation.test.ids)) if metric.tested else _number(metric, each)
            for run, each in metric.measure(evaluation).items()
        }
        return {run: each for run, each in kept.items() if each is not None}

    def _key(self, metric: Metric) -> str:
        code, evaluation = stamp(type(metric).__module__, __name__), self.controls.beside_systems(metric)
        read = astuple(evaluation.test), metric.inputs(evaluation), self.controls.responses
        return fingerprint(type(metric).__qualname__, code, metric.signature(evaluation), read)

    def _columns(self, metric: Metric, posts: Sequence[Any], count: int) -> Columns | None:
        if len(posts) != count:
            raise CuewordError(f"metric {metric.name}: it gave {len(posts)} scores for {count} posts")
        if metric.is_mean:
            scores = [None if score is None else _number(metric, score) for score in posts]
            return {metric.name: scores} if any(score is not None for score in scores) else None
        rows = [dict(self._statistics(metric, each)) for each in posts]
        if any(row.keys() != rows[0].keys() for row in rows):
            raise CuewordError(f"metric {metric.name}: `score` must give as many numbers for every post")
        return {column: [row[column] for row in rows] for column in rows[0]}

    def _statistics(self, metric: Metric, given: Any) -> Iterator[tuple[str, Any]]:
        values = given if isinstance(given, list | tuple | np.ndarray) else [given]
        if metric.statistics and len(values) != len(metric.statistics):
            raise CuewordError(f"metric {metric.name}: `score` must give a number for each name in `statistics`")
        for name, value in zip(metric.statistics or range(len(values)), values, strict=True):
            hashed = name == "ngrams" and isinstance(value, Set)
            yield f"{metric.name}.{name}", self._names.ngrams(value) if hashed else _number(metric, value)


def dialogue_column(test: HeldOut) -> Columns:
    """A number for each post's dialogue, which is known by its opening. Nothing, where no two posts share one."""
    firsts = _openings([(*context, post)[:_OPENING] for context, post in zip(test.contexts, test.posts, strict=True)])
    numbers: dict[tuple[str, ...], int] = {}
    for _, first in sorted(zip(Pseudonyms(test).posts, firsts, strict=True)):  # an order that says nothing of the text
        numbers.setdefault(first, len(numbers))
    return {DIALOGUE: [numbers[first] for first in firsts]} if len(numbers) < len(set(test.ids)) else {}


def _openings(starts: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """The first turn, or the turns up to the first after a greeting, which many dialogues share."""
    ways = Counter(each[:-1] for each in {turns[: end + 1] for turns in starts for end in range(1, len(turns))})
    greetings = [max(end * (ways[turns[:end]] >= _WAYS) for end in range(len(turns))) for turns in starts]
    return [turns[: end + 1] for turns, end in zip(starts, greetings, strict=True)]


def estimator_of(metric: Metric, scores: pd.DataFrame) -> Estimator:
    return metric.estimator(scores).by_dialogue(scores.get(DIALOGUE))


def _by_post(table: pd.DataFrame) -> pd.DataFrame:
    """A test file may ask a post again. It is one row all the same, since its responses are not independent."""
    if (table := table.drop_duplicates(["post", "response"]))["post"].is_unique:
        return table
    sets = tuple(name.removesuffix("ngrams") for name in table if name.endswith(".ngrams"))
    rules: dict[str, Any] = {name: "sum" if name.startswith(sets) else "mean" for name in table if name != "post"}
    rules |= dict.fromkeys(filter(holds_pseudonyms, rules), lambda names: " ".join(sorted({*" ".join(names).split()})))
    return table.groupby("post", as_index=False).agg(rules)


def rounded(number: float) -> float:
    """Six digits, so that the last bits of a sum, which differ between machines, change no file."""
    return float(f"{round(number, 10):.6g}") + 0.0  # adding 0.0 turns -0.0 into 0.0


def holds_pseudonyms(column: str) -> bool:
    return column in ("post", "response") or column.endswith(".ngrams")


def to_text(scores: pd.DataFrame) -> str:
    return str(scores.to_csv(sep="\t", index=False, lineterminator="\n"))


def from_text(text: str, renamed: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Raises ValueError for text that is cut short or holds anything but numbers beside the pseudonyms."""
    if not text.endswith("\n") or len({line.count("\t") for line in text.splitlines()}) > 1:
        raise ValueError("it is cut short")
    table = pd.read_csv(io.StringIO(text), sep="\t", dtype=str, keep_default_na=False).rename(columns=renamed or {})
    numbers = [column for column in table if not holds_pseudonyms(column)]
    return table.assign(**table[numbers].replace("", "nan").astype(float))


def _number(metric: Metric, value: Any) -> float:
    if isinstance(value, Integral | np.bool_):
        return int(value)
    if not (isinstance(value, Real) and math.isfinite(value)):
        what = value if isinstance(value, Real) else f"a {type(value).__name__}"  # text would end up in logs
        hint = "For several numbers, define `combine`; to leave a post out, return None" if metric.is_mean else ""
        raise CuewordError(f"metric {metric.name}: it gave {what} where a finite number is needed. {hint}".strip())
    return rounded(float(value)) if metric.decimals is None else round(float(value), metric.decimals) + 0.0
