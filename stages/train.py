"""Train one entry of `models`, going on from its checkpoint if this very run was begun before."""

import sys
from contextlib import nullcontext
from pathlib import Path

from cueword.core.devices import choose_device
from cueword.core.resuming import resume_folder
from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import load
from cueword.core.stamps import stamp
from cueword.training.sitting import Observer, Sitting
from cueword.training.team import joined, launch, must_launch
from cueword.workspace.curves import watching
from cueword.workspace.models import load_job
from cueword.workspace.stage import stage

DATA = Path("data")


def main(name: str) -> None:
    job, runtime = load_job(name, DATA), load("runtime", RuntimeSettings)
    if must_launch(runtime.training_processes):
        launch(runtime.training_processes, "stages.train", name)
        return
    with joined(choose_device(runtime.device)) as team:
        checkpoints = resume_folder(
            DATA / "resume/train" / name, job.fingerprint(), stamp("stages.train"), tidy=team.leads
        )
        with watching(name, DATA / "curves" / name) if team.leads else nullcontext(Observer()) as observer:
            job.run(Sitting(checkpoints, team, observer, runtime.checkpoint_seconds), DATA / "weights" / name)


if __name__ == "__main__":
    with stage():
        main(sys.argv[1])
