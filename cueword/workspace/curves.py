"""Shows training as it goes: a progress bar, and learning curves in the files that `dvc plots` reads."""

from pathlib import Path
from typing import Any

from tqdm import tqdm

from cueword.core.files import write_json, write_text
from cueword.training.callbacks import Printer
from cueword.training.checkpoint import Progress, Record

_NOT_CURVES = ("phase", "epoch", "step", "best")


class Display(Printer):
    def __init__(self, name: str, curves: Path | None) -> None:
        super().__init__(name)
        self._curves = curves
        self._history: list[Record] = []
        self._bar: tqdm | None = None

    def stepped(self, phase: str, progress: Progress, batches: int) -> None:
        if self._bar is None:
            title = f"{self.name}, epoch {progress.epoch + 1}"
            self._bar = tqdm(desc=title, total=batches, initial=progress.batch - 1, leave=False, mininterval=1)
        self._bar.set_postfix(loss=f"{progress.train_loss:.3f}", refresh=False)
        self._bar.update()

    def validated(self, record: Record) -> None:
        self.close()
        super().validated(record)
        self._history.append(record)
        if self._curves:
            write_curves(self._curves, self._history)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


def write_curves(folder: Path, history: list[Record]) -> None:
    """In DVCLive's layout, without the second that it takes to start. Files are written whole, so no row repeats."""
    rows: dict[tuple[str, str], list[str]] = {}
    latest: dict[str, Any] = {}
    for record in history:
        for key in (key for key in record if key not in _NOT_CURVES):
            rows.setdefault((record["phase"], key), [f"step\t{key}\n"]).append(f"{record['epoch']}\t{record[key]}\n")
            latest.setdefault(record["phase"], {})[key] = record[key]
    for (phase, key), lines in rows.items():
        write_text(folder / "plots/metrics" / phase / f"{key}.tsv", "".join(lines))
    write_json(folder / "metrics.json", latest | {"step": history[-1]["epoch"]})
