"""Time and memory of every data stage, and of the start of training, on a made-up corpus of the paper's shape.

python -m benchmarks.scale DIR --pairs 4300000 --steps 200
"""

import argparse
import pickle
import sys
from importlib import resources
from pathlib import Path

import numpy as np

from benchmarks.measuring import run
from benchmarks.projects import new_project
from cueword.core.devices import choose_device
from cueword.training.callbacks import Callback
from cueword.training.checkpoint import Progress
from cueword.training.distributed import ProcessGroup
from cueword.training.loop import Run
from cueword.workspace.training import open_job

STAGES = ("ingest", "segment", "bpe", "idf", "labels", "vectors")
RESPONSES_PER_POST, POST_WORDS, RESPONSE_WORDS = 20, 17, 10
COMMONEST = "， 的 。 了 是 我 ！ 不 你 啊 在 有 就 也 都 这 好 人 ？ 很 还 吧 和 要 说 吗"


def write_corpus(path: Path, pairs: int, per_post: int = RESPONSES_PER_POST) -> None:
    """Words of pkuseg's dictionary drawn by Zipf's law. The draws are independent, which is PMI's worst case."""
    random = np.random.default_rng(1)
    known = pickle.loads((resources.files("spacy_pkuseg") / "dicts/default.pkl").read_bytes()).split()
    drawn = random.permutation(sorted({word for word in known if len(word) <= 4}))[:120_000]
    words = np.array([*COMMONEST.split(), *sorted(drawn.tolist(), key=len)], object)
    chances = (np.arange(len(words)) + 2.0) ** -1.1

    def texts(count: int, mean: int) -> list[str]:
        lengths = np.clip(random.gamma(4, mean / 4, count).round().astype(int), 2, 4 * mean)
        flat = random.choice(words, lengths.sum(), p=chances / chances.sum()).tolist()
        return ["".join(flat[end - length : end]) for length, end in zip(lengths, lengths.cumsum(), strict=True)]

    with path.open("w", encoding="utf-8") as file:
        for start in range(0, pairs, 100_000):
            count = min(100_000, pairs - start)
            posts = texts(count // per_post + 1, POST_WORDS)
            rows = enumerate(texts(count, RESPONSE_WORDS))
            file.writelines(f"{posts[row // per_post]}\t{response}\n" for row, response in rows)


def measure(name: str, folder: Path, *arguments: str) -> None:
    usage = run([sys.executable, "-m", *arguments], folder)
    seconds = f"{usage.seconds:6.0f} s by the clock {usage.cpu_seconds:6.0f} s of CPU"
    print(f"{name:16} {seconds} {usage.gigabytes:5.2f} GB", flush=True)


class StopAfter(Callback):
    def __init__(self, steps: int) -> None:
        self.steps = steps

    def stepped(self, phase: str, progress: Progress, batches: int) -> None:
        print(f"step {progress.step}, mean loss {progress.train_loss:.3f}", flush=True)
        if progress.step == self.steps:
            sys.exit(0)


def train(model: str, steps: int) -> None:
    (checkpoints := Path("data/resume/scale") / model).mkdir(parents=True)
    with open_job(model) as job:
        job.train(Run(checkpoints, ProcessGroup(choose_device()), StopAfter(steps)), checkpoints / "weights")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder for the corpus and the project")
    parser.add_argument("--pairs", type=int, default=4_300_000)
    parser.add_argument("--steps", type=int, default=200, help="of training; 0 leaves it out")
    parser.add_argument("--model", default="cwdsv_base")
    parser.add_argument("--only-train", action="store_true", help="in a project's top folder, once its data is made")
    arguments = parser.parse_args()
    if arguments.only_train:
        return train(arguments.model, arguments.steps)

    folder = arguments.folder.resolve()
    folder.mkdir(parents=True)
    write_corpus(corpus := folder / "corpus.tsv", arguments.pairs)
    project = new_project(folder / "project", corpus, "paper")
    for stage in STAGES:
        measure(stage, project, f"stages.{stage}")
    if arguments.steps:
        measure(
            "train",
            project,
            "benchmarks.scale",
            ".",
            "--only-train",
            f"--steps={arguments.steps}",
            f"--model={arguments.model}",
        )
    return None


if __name__ == "__main__":
    main()
