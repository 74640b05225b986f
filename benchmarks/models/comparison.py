"""Decoding and training at the paper's size, beside fairseq and CTranslate2."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import Command, Options, product_rate, run, take_turns
from benchmarks.models.workload import workload
from benchmarks.peers.environment import peer_command


@dataclass(frozen=True)
class Comparison:
    task: str
    peer: tuple[str, ...]  # its module, and the arguments after the workload
    keys: dict[str, str]  # each of our models, and its key in ratios.json

    def __call__(self, corpus: Path, options: Options) -> dict[str, float]:
        with TemporaryDirectory() as folder:
            workload(corpus, options.share, work := Path(folder, "workload.json"))
            timing = [sys.executable, "-m", "benchmarks.models.timing", work, self.task]
            ours: dict[str, Command] = {name: [*timing, name] for name in self.keys}
            module, *arguments = self.peer
            peer = module.partition("_")[0]
            rates = take_turns({peer: [*peer_command(f"{module}.py"), work, *arguments]} | ours, options.rounds)
            flops = {name: json.loads(run([*ours[name], "count"]).output) for name in ours if options.flops}
        unit, ratios = "posts/s" if self.task == "decode" else "pairs/s", {}
        peak = product_rate() if flops else 0
        print(f"{'':42}{unit:>9}{'ratio':>8}{'peak GB':>9}", f" share of {peak / 1e9:.0f} GFLOP/s" * bool(flops))
        for title, theirs in rates[peer].items():
            for name, rate in ((name, each[title]) for name, each in rates.items()):
                ratio = rate.per_second / theirs.per_second
                share = f"{flops[name][title] * rate.per_second / peak:.0%}" if name in flops else ""
                print(f"{title:10}{name:32}{rate.per_second:9.1f}{ratio:8.2f}{rate.gigabytes:9.2f}  {share}")
                if name in ours:
                    ratios[self.keys[name] + "_single" * (title == "single")] = ratio
        return ratios


_LSTM, _CTRANSLATE2 = ("fairseq_models", "decode", "lstm"), "ctranslate2_transformer"


def _decoding(peer: tuple[str, ...], *names: str) -> Comparison:
    return Comparison("decode", peer, {name: f"decode_{name}" for name in names})


MODEL_COMPARISONS = {
    "decode": _decoding(_LSTM, "cwdsv", "cwdsv_mixed", "s2sa", "cwdsv_enhanced", "dvs2s"),
    "train": Comparison("train", ("fairseq_models", "train", "lstm"), {"cwdsv": "train_cwdsv", "s2sa": "train_s2sa"}),
    "decode_transformer": _decoding(
        (_CTRANSLATE2, "float32"), "cwdsv_transformer", "cwdsv_transformer_mixed", "transformer"
    ),
    "decode_int8": _decoding(
        (_CTRANSLATE2, "int8"), "cwdsv_transformer_int8", "cwdsv_transformer_mixed_int8", "transformer_int8"
    ),
    "train_transformer": Comparison(
        "train", ("fairseq_models", "train", "transformer"), {"cwdsv_transformer": "train_transformer"}
    ),
}
