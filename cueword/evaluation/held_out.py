"""The held-out posts that are scored, and the runs that answered them. A run is one system at one beam size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cueword.errors import CuewordError
from cueword.tables import read_table


class Run(NamedTuple):
    system: str
    beam: str  # as in reports/metrics.json: "beam5"

    def __str__(self) -> str:
        return f"{self.system}-{self.beam}"


def runs_of(params: Mapping[str, Any]) -> list[Run]:
    return [Run(system, f"beam{beam}") for system in params["systems"] for beam in params["beams"]]


@dataclass(frozen=True)
class HeldOut:
    """An entry per post. Texts are strings, or lists of words if the table was segmented."""

    ids: list[str]
    posts: list[Any]
    references: list[list[Any]]

    def require(self, post_ids: Sequence[str], source: object) -> None:
        if list(post_ids) != self.ids:
            raise CuewordError(f"{source} does not hold each scored post once and in order; run `dvc repro`")

    def read_responses(self, folder: Path, run: Run) -> dict[str, list[Any]]:
        path = folder / f"{run}.parquet"
        columns: dict[str, list[Any]] = read_table(path).to_pydict()
        self.require(columns["post_id"], path)
        return columns


def read_held_out(path: Path) -> HeldOut:
    posts: dict[str, Any] = {}
    references: dict[str, list[Any]] = {}
    for row in read_table(path, ["post_id", "post", "response"]).to_pylist():
        posts[row["post_id"]] = row["post"]
        references.setdefault(row["post_id"], []).append(row["response"])
    return HeldOut(list(posts), list(posts.values()), list(references.values()))
