"""How a run of training is shown."""

from cueword.training.checkpoint import Progress, Record


class Callback:
    """Hears how training goes. Progress bars and curves attach here, so the loop needs neither."""

    def resumed(self, phase: str, progress: Progress) -> None: ...

    def stepped(self, phase: str, progress: Progress, batches: int) -> None: ...

    def validated(self, record: Record) -> None: ...


class Printer(Callback):
    def __init__(self, name: str) -> None:
        self.name = name

    def resumed(self, phase: str, progress: Progress) -> None:
        place = f"{phase} epoch {progress.epochs_begun}, step {progress.step:,}"
        print(f"{self.name}: resuming from the checkpoint at {place}", flush=True)

    def stepped(self, phase: str, progress: Progress, batches: int) -> None:
        if progress.batch % 200 == 0:
            print(f"{self.name}: batch {progress.batch:,} of {batches:,}, loss {progress.train_loss:.4f}", flush=True)

    def validated(self, record: Record) -> None:
        figures = ", ".join(
            f"{key} {record[key]:.4f}" for key in ("train_loss", "valid_loss", "recall") if key in record
        )
        print(
            f"{self.name}: {record['phase']} epoch {record['epoch']}, {figures}{' (best)' * record['best']}", flush=True
        )
