"""Shows training as it goes: a progress bar, and DVCLive's curves."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from dvclive import Live
from tqdm import tqdm

from cueword.training.callbacks import Printer
from cueword.training.checkpoint import Progress, Record


class Display(Printer):
    def __init__(self, name: str, live: Live | None) -> None:
        super().__init__(name)
        self._live = live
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
        if not self._live:
            return
        self._live.step = record["epoch"]
        for key in ("learning_rate", "train_loss", "valid_loss", "recall"):
            if key in record:
                self._live.log_metric(f"{record['phase']}/{key}", record[key])
        self._live.make_summary()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


@contextmanager
def showing(name: str, curves: Path | None) -> Iterator[Display]:
    with (
        Live(str(curves), dvcyaml=False, save_dvc_exp=False) if curves else nullcontext() as live,
        closing(Display(name, live)) as display,
    ):
        yield display
