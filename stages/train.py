"""Train one entry of `models`, going on from its checkpoint if this very run was begun before."""

import sys
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path

from cueword.app.watching import watching
from cueword.devices import choose_device
from cueword.errors import plain_errors
from cueword.resuming import resume_folder
from cueword.runtime import RuntimeSettings
from cueword.settings import load
from cueword.systems.model_table import load_job
from cueword.training.sitting import Observer, Sitting
from cueword.training.team import joined, launch, must_launch

DATA = Path("data")


def main(name: str) -> None:
    job, runtime = load_job(name, DATA), load("runtime", RuntimeSettings)
    if must_launch(runtime.training_processes):
        launch(runtime.training_processes, "stages.train", name)
        return
    with joined(choose_device(runtime.device)) as team:
        checkpoints = resume_folder(DATA / "resume/train" / name, job.fingerprint(), version("torch"), tidy=team.leads)
        with watching(name, DATA / "curves" / name) if team.leads else nullcontext(Observer()) as observer:
            job.run(Sitting(checkpoints, team, observer, runtime.checkpoint_seconds), DATA / "weights" / name)


if __name__ == "__main__":
    with plain_errors():
        main(sys.argv[1])
