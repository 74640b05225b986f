"""Train one entry of `models`, going on from its checkpoint if this very run was begun before."""

import sys
from importlib.metadata import version
from pathlib import Path

from cueword.app.watching import watching
from cueword.devices import choose_device
from cueword.errors import plain_errors
from cueword.resuming import resume_folder
from cueword.runtime import RuntimeSettings
from cueword.settings import load
from cueword.systems.model_table import load_job
from cueword.training.loop import Sitting

DATA = Path("data")


def main(name: str) -> None:
    job, runtime = load_job(name, DATA), load("runtime", RuntimeSettings)
    checkpoints = resume_folder(DATA / "resume/train" / name, job.fingerprint(), version("torch"))
    with watching(name, DATA / "curves" / name) as watcher:
        sitting = Sitting(checkpoints, watcher, runtime.checkpoint_seconds)
        job.run(sitting, choose_device(runtime.device), DATA / "weights" / name)


if __name__ == "__main__":
    with plain_errors():
        main(sys.argv[1])
