"""Runs this project and its peers in turn on the same work, and prints how many times as fast it is."""

import argparse
from collections.abc import Callable
from pathlib import Path

from benchmarks.bertscore import compare_bertscore
from benchmarks.measuring import Options
from benchmarks.models.comparison import MODEL_COMPARISONS
from benchmarks.prepare import compare_preparing
from cueword.core.errors import CuewordError, plain_errors
from cueword.core.files import read_json, write_json

COMPARISONS: dict[str, Callable[[Path, Options], dict[str, float]]] = {
    **MODEL_COMPARISONS,
    "prepare": compare_preparing,
    "bertscore": compare_bertscore,
}
RATIOS = Path(__file__).with_name("out") / "ratios.json"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("corpus", type=Path, help="a file of pairs, at least some tens of thousands")
    parser.add_argument("--only", nargs="+", choices=COMPARISONS, help="the other ratios are kept")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 10), help="of decoding and of training")
    parser.add_argument("--share", type=float, default=1.0, help="of their posts and batches, for a shorter run")
    parser.add_argument("--flops", action="store_true", help="also give their share of the machine's product rate")
    arguments = parser.parse_args()
    if not arguments.corpus.is_file():
        raise CuewordError(f"{arguments.corpus} is not a file")
    if not 0 < arguments.share <= 1:
        raise CuewordError(f"--share must be above 0 and at most 1, not {arguments.share}")
    options = Options(arguments.rounds, arguments.share, arguments.flops)

    ratios: dict[str, float] = read_json(RATIOS) if arguments.only and RATIOS.exists() else {}
    for name in arguments.only or COMPARISONS:
        print(f"\n{name}", flush=True)
        ratios |= COMPARISONS[name](arguments.corpus.resolve(), options)
        write_json(RATIOS, {key: round(ratio, 2) for key, ratio in ratios.items()})
    print(f"\nPeak memory is that of the largest process. The headline ratios are in {RATIOS}")


if __name__ == "__main__":
    with plain_errors():
        main()
