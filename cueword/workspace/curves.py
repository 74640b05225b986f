"""Shows training as it goes: a progress bar, and DVCLive's curves."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dvclive import Live
from scmrepo.exceptions import SCMError
from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.training.checkpoint import Progress, Record
from cueword.training.sitting import Observer, describe


class Watcher(Observer):
    def __init__(self, name: str, live: Live) -> None:
        self._name, self._live = name, live
        self._bar: tqdm | None = None

    def stepped(self, phase: str, progress: Progress, batches: int) -> None:
        if self._bar is None:
            title = f"{self._name}, epoch {progress.epoch + 1}"
            self._bar = tqdm(desc=title, total=batches, initial=progress.batch - 1, leave=False, mininterval=1)
        self._bar.set_postfix(loss=f"{progress.train_loss:.3f}", refresh=False)
        self._bar.update()

    def validated(self, record: Record) -> None:
        self.close()
        print(f"{self._name}: {describe(record)}", flush=True)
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
def watching(name: str, curves: Path) -> Iterator[Watcher]:
    try:
        # dvc.yaml is written by hand, and `dvc exp run` is what makes an experiment.
        live = Live(str(curves), dvcyaml=False, save_dvc_exp=False)
    except SCMError as error:
        raise CuewordError(
            f"DVCLive needs a git repository with a commit ({error}). Commit the project first"
        ) from None
    with live:
        watcher = Watcher(name, live)
        try:
            yield watcher
        finally:
            watcher.close()
