"""A run is one system at one beam size."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cueword.core.errors import CuewordError
from cueword.core.tables import read_table
from cueword.corpus.held_out import HeldOut


class Run(NamedTuple):
    system: str
    beam: str  # as in reports/metrics.json: "beam5"

    def __str__(self) -> str:
        return f"{self.system}-{self.beam}"


def runs_of(params: Mapping[str, Any]) -> list[Run]:
    return [Run(system, f"beam{beam}") for system in params["systems"] for beam in params["beams"]]


def require_posts(held_out: HeldOut, post_ids: Sequence[str], source: object) -> None:
    if list(post_ids) != held_out.ids:
        raise CuewordError(f"{source} does not hold each scored post once and in order; run `dvc repro`")


def read_responses(held_out: HeldOut, folder: Path, run: Run) -> dict[str, list[Any]]:
    path = folder / run.system / f"{run.beam}.parquet"
    columns: dict[str, list[Any]] = read_table(path).to_pydict()
    require_posts(held_out, columns["post_id"], path)
    return columns
