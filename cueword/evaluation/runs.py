"""What is evaluated: each run's responses to the held-out posts. A run is one system at one beam size."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cueword.core.errors import CuewordError
from cueword.core.files import read_json
from cueword.core.tables import read_table
from cueword.corpus.held_out import HeldOut, read_held_out

Result = TypeVar("Result")


class Run(NamedTuple):
    system: str
    beam: str  # as in reports/metrics.json: "beam5"

    def __str__(self) -> str:
        return f"{self.system}-{self.beam}"


@dataclass(frozen=True)
class Evaluation:
    data: Path
    split: str
    test: HeldOut
    outputs: dict[Run, dict[str, list[Any]]]  # by column: `response`, and whatever else the system can tell
    measures: dict[str, dict[str, Any]]  # what each system measured of itself
    _done: dict[object, Any] = field(default_factory=dict, init=False)

    def once(self, work: Callable[..., Result], *arguments: Hashable) -> Result:
        """`work(self, *arguments)`, done once for all the metrics that need it."""
        if (work, arguments) not in self._done:
            self._done[work, arguments] = work(self, *arguments)
        result: Result = self._done[work, arguments]
        return result

    @property
    def responses(self) -> dict[Run, list[str]]:
        return {run: columns["response"] for run, columns in self.outputs.items()}

    @cached_property
    def test_words(self) -> HeldOut:
        words = read_held_out(self.data / "words", self.split)
        require_posts(self.test, words.ids, "the segmented test set")
        return words

    @cached_property
    def segment(self) -> Callable[[str], list[str]]:
        from cueword.text.segmenter import Segmenter

        segmenter = Segmenter(self.data / "segmenter")
        return cache(lambda text: segmenter(" ".join(text.split())))


def read_evaluation(data: Path, split: str, systems: Iterable[str], beams: Sequence[int]) -> Evaluation:
    test, outputs, measures = read_held_out(data / "pairs", split), {}, {}
    for system in systems:
        folder = data / "responses" / system
        measures[system] = read_json(folder / "measures.json")
        for run in (Run(system, f"beam{beam}") for beam in beams):
            outputs[run] = read_table(path := folder / f"{run.beam}.parquet").to_pydict()
            require_posts(test, outputs[run]["post_id"], path)
    return Evaluation(data, split, test, outputs, measures)


def require_posts(test: HeldOut, post_ids: Sequence[str], source: object) -> None:
    if list(post_ids) != test.ids:
        raise CuewordError(f"{source} does not hold each scored post once and in order; run `dvc repro`")
