"""Runs this project and its peers in turn on the same work, and prints how many times as fast it is."""

import argparse
from pathlib import Path

from benchmarks.bertscore import compare_bertscore
from benchmarks.models.comparison import compare_decoding, compare_training
from benchmarks.prepare import compare_preparing
from cueword.core.errors import CuewordError, plain_errors
from cueword.core.files import read_json, write_json

COMPARISONS = {
    "decode": compare_decoding,
    "train": compare_training,
    "prepare": compare_preparing,
    "bertscore": compare_bertscore,
}
RATIOS = Path(__file__).with_name("out") / "ratios.json"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("corpus", type=Path, help="a file of pairs, at least some tens of thousands")
    parser.add_argument("--only", nargs="+", choices=COMPARISONS, help="the other ratios are kept")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 10), help="of decoding and of training")
    arguments = parser.parse_args()
    if not arguments.corpus.is_file():
        raise CuewordError(f"{arguments.corpus} is not a file")

    ratios: dict[str, float] = read_json(RATIOS) if arguments.only and RATIOS.exists() else {}
    for name in arguments.only or COMPARISONS:
        print(f"\n{name}", flush=True)
        ratios |= COMPARISONS[name](arguments.corpus.resolve(), arguments.rounds)
        write_json(RATIOS, {key: round(ratio, 2) for key, ratio in ratios.items()})
    print(f"\nPeak memory is that of the largest process. The headline ratios are in {RATIOS}")


if __name__ == "__main__":
    with plain_errors():
        main()
