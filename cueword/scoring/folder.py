"""The folder of results. It may hold other files, and only those that are as an earlier run left them are replaced."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.escaping import spreadsheet_text
from cueword.core.files import publishing, read_json, sha256, write_json

SCORER = "scorer"
REPORTS = (
    "metrics.json",
    "significance.json",
    "signature.json",
    "agreement.json",
    "about.json",
    "summary.md",
    "index.html",
)


@dataclass(frozen=True)
class Folder:
    path: Path
    inputs: Sequence[Path]
    command: str = "score"  # that writes it

    def claim(self, names: Iterable[str]) -> None:
        """Before any work, make sure that these can be written at no cost to the user."""
        written = self._written()
        for name in names:
            if (file := next((each for each in (self.path / name).parents if each.is_file()), None)) is not None:
                raise CuewordError(f"{file} must be a folder. Move it, or choose another --out")
            if self._is_input(target := self.path / name):
                raise CuewordError(f"{target} is an input, and would be overwritten. Choose another --out")
            if target.exists() and name not in written:
                raise CuewordError(f"{target} is not from `cueword {self.command}`. Move it, or choose another --out")
            if target.is_file() and written[name] and sha256(target) != written[name]:
                raise CuewordError(f"{target} has been edited. Move or delete it, or choose another --out")
        self._record(written)  # which shows that the folder can be written to

    def own(self, name: str) -> Path:
        self._record(self._written() | {name: ""})
        return self.path / name

    def write(self, files: Mapping[str, str | bytes]) -> None:
        """What an earlier run wrote and this one does not is removed, unless it has been edited since."""
        earlier = self._written()
        self._record(earlier | dict.fromkeys(files, ""))  # so that an interrupted run's files may be replaced
        for name, content in files.items():
            with publishing(self.path / name) as draft:
                draft.write_bytes(content.encode() if isinstance(content, str) else content)
        for name in earlier.keys() - files.keys() - {SCORER}:
            stale, digest = self.path / name, earlier.pop(name)
            if stale.is_file() and sha256(stale) == digest and not self._is_input(stale):
                stale.unlink()
        self._record(earlier | {name: sha256(self.path / name) for name in files})

    def _is_input(self, target: Path) -> bool:
        around = (each for given in self.inputs for each in (given, *given.resolve().parents))
        return target.exists() and any(each.exists() and target.samefile(each) for each in around)

    @property
    def _record_file(self) -> Path:
        return self.path / f".cueword-{self.command}.json"

    def _written(self) -> dict[str, str]:
        with suppress(OSError, ValueError, KeyError, TypeError):
            files = dict(read_json(self._record_file)["files"])
            return {name: digest for name, digest in files.items() if ".." not in Path(name).parts and name[0] != "/"}
        return {}

    def _record(self, files: Mapping[str, str]) -> None:
        write_json(self._record_file, {"format_version": 1, "files": files})


def to_tsv(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    """A row is a line, and its texts stay text in a spreadsheet. NaN is an empty cell."""
    writer = csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n")
    writer.writerow(header)
    for row in rows:
        writer.writerow(spreadsheet_text(x) if isinstance(x, str) else f"{x:.6g}" if x == x else "" for x in row)
    return text.getvalue()
