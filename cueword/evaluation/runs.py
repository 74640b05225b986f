"""What is evaluated: each run's responses to the held-out posts. A run is one system at one beam size and seed."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from cueword.core.errors import CuewordError
from cueword.core.files import read_json
from cueword.core.runtime import RuntimeSettings
from cueword.core.seeds import later_seeds
from cueword.core.settings import validate
from cueword.core.tables import read_table
from cueword.corpus.held_out import HeldOut, read_held_out
from cueword.evaluation.origins import Origin

NO_BEAM = "no_beam"  # of a system that does not search, such as a file of responses


class Run(NamedTuple):
    system: str
    beam: str = NO_BEAM  # as in reports/metrics.json: "beam5"
    seed: int | None = None  # of its training; None for the first seed, and for a system that is not trained

    @classmethod
    def at(cls, system: str, width: int | None, seed: int | None = None) -> Run:
        return cls(system, NO_BEAM if width is None else f"beam{width}", seed)

    @property
    def width(self) -> int | None:
        return None if self.beam == NO_BEAM else int(self.beam.removeprefix("beam"))

    @property
    def place(self) -> dict[str, str]:
        return {"system": self.system, "beam": self.beam}

    def __str__(self) -> str:
        return f"{self.system}-{self.beam}" + ("" if self.seed is None else f"-seed{self.seed}")


def systems_of(runs: Iterable[Run]) -> list[str]:
    return list(dict.fromkeys(run.system for run in runs))


def beams_of(runs: Iterable[Run]) -> list[int]:
    return sorted({run.width for run in runs if run.width})


def nearest(runs: Iterable[Run], system: str, width: int | None) -> Run:
    """The system's run at that beam. Where either side has no beam, its widest, or its only one."""
    return max((run for run in runs if run.system == system), key=lambda run: (run.width == width, run.width or 0))


@dataclass(frozen=True)
class Evaluation:
    data: Path  # holds what some metrics read: segmenter/, and in a workspace words/, vectors/, scorer/ and rated/
    split: str
    test: HeldOut
    outputs: dict[Run, dict[str, list[Any]]]  # by column: `response`, and whatever else the system can tell
    measures: dict[str, dict[str, Any]] = field(default_factory=dict)  # what a system measured of itself, if anything
    runtime: RuntimeSettings = field(default_factory=RuntimeSettings)
    words: HeldOut | None = None  # `test_words`, if they are already known
    # What is measured next, with its rows here. A costly metric takes it along, to read the shared texts once.
    parts: Sequence[tuple[Evaluation, Sequence[int]]] = ()
    _done: dict[object, Any] = field(default_factory=dict, init=False)

    def once[Result](self, work: Callable[..., Result], *arguments: Hashable) -> Result:
        """`work(self, *arguments)`, done once for all the metrics that need it."""
        if (work, arguments) not in self._done:
            self.remember(work(self, *arguments), work, *arguments)
        result: Result = self._done[work, arguments]
        return result

    def remember[Result](self, result: Result, work: Callable[..., Result], *arguments: Hashable) -> None:
        self._done[work, arguments] = result

    def measures_of(self, run: Run) -> dict[str, Any]:
        first = self.measures.get(run.system, {})
        return first if run.seed is None else dict(first["seeds"][run.seed])

    def origin(self, run: Run) -> Origin:
        return validate(self.measures_of(run).get("origin") or {}, Origin, f"the origin of {run}")

    @property
    def posts(self) -> int:
        """A post stands again in `test`, under the same id, where a file has a second response to it."""
        return len(set(self.test.ids))

    @property
    def systems(self) -> list[str]:
        return systems_of(self.outputs)

    @property
    def beams(self) -> list[int]:
        return beams_of(self.outputs)

    @property
    def responses(self) -> dict[Run, list[str]]:
        return {run: columns["response"] for run, columns in self.outputs.items()}

    @cached_property
    def test_words(self) -> HeldOut:
        if self.words:
            return self.words
        test, cut = self.test, self.segment
        if not (self.data / "words").exists():
            contexts, references = ([[*map(cut, each)] for each in texts] for texts in (test.contexts, test.references))
            return HeldOut(test.ids, contexts, [*map(cut, test.posts)], references)
        words = read_held_out(self.data / "words", self.split)
        require_posts(test, words.ids, "the segmented test set")
        return words

    @cached_property
    def segment(self) -> Callable[[str], list[str]]:
        from cueword.text.segmenter import Segmenter

        segmenter = Segmenter(self.data / "segmenter")
        return cache(lambda text: segmenter(" ".join(text.split())))


def read_evaluation(
    data: Path,
    split: str,
    systems: Iterable[str],
    beams: Sequence[int],
    runtime: RuntimeSettings,
    all_seeds: bool = False,
) -> Evaluation:
    test, outputs, measures = read_held_out(data / "pairs", split), {}, {}
    for system in systems:
        first = data / "responses" / system
        later = later_seeds(first) if all_seeds else {}
        measures[system] = read_json(first / "measures.json")
        measures[system]["seeds"] = {seed: read_json(folder / "measures.json") for seed, folder in later.items()}
        widths = beams if measures[system].get("has_beams", True) else [None]
        for (seed, folder), width in product([(None, first), *later.items()], widths):
            run = Run.at(system, width, seed)
            if not (path := folder / f"{run.beam}.parquet").exists():
                raise CuewordError(f"{path} is missing: not every system has responses yet; run `dvc repro`")
            outputs[run] = read_table(path).to_pydict()
            require_posts(test, outputs[run]["post_id"], path)
    return Evaluation(data, split, test, outputs, measures, runtime)


def require_posts(test: HeldOut, post_ids: Sequence[str], source: object) -> None:
    if list(post_ids) != test.ids:
        raise CuewordError(f"{source} does not hold each scored post once and in order; run `dvc repro`")
