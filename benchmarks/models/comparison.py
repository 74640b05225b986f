"""Decoding and training at the paper's size, beside fairseq."""

import json
import sys
from pathlib import Path

from benchmarks.measuring import Command, product_rate, run, take_turns
from benchmarks.models.workload import workload
from benchmarks.peers.environment import peer_command

_MODELS = {
    "decode": ["cwdsv_base", "cwdsv_base_mixed", "s2sa", "cwdsv_enhanced", "dvs2s"],
    "train": ["cwdsv_base", "s2sa"],
}


def compare_decoding(corpus: Path, rounds: int) -> dict[str, float]:
    ratios = _compare("decode", "posts", corpus, rounds)
    print(f"DVS2S takes {ratios['s2sa', 'batched'] / ratios['dvs2s', 'batched']:.0%} of S2SA's time")
    return {
        "decode_cwdsv": ratios["cwdsv_base", "batched"],
        "decode_cwdsv_single": ratios["cwdsv_base", "single"],
        "decode_s2sa": ratios["s2sa", "batched"],
    }


def compare_training(corpus: Path, rounds: int) -> dict[str, float]:
    return {"train_cwdsv": _compare("train", "pairs", corpus, rounds)["cwdsv_base", "training"]}


def _compare(task: str, unit: str, corpus: Path, rounds: int) -> dict[tuple[str, str], float]:
    work = workload(corpus)
    ours: dict[str, Command] = {
        name: [sys.executable, "-m", "benchmarks.models.timing", work, task, name] for name in _MODELS[task]
    }
    rates = take_turns({"fairseq": [*peer_command("fairseq_lstm.py"), work, task]} | ours, rounds)
    flops = {name: json.loads(run([*command, "count"]).output) for name, command in ours.items()}
    peak, ratios = product_rate(), {}
    print(f"{'':26}{unit + '/s':>9}{'ratio':>8}{'peak GB':>9}  share of the product rate, {peak / 1e9:.0f} GFLOP/s")
    for title, peer in rates["fairseq"].items():
        for name, rate in ((name, each[title]) for name, each in rates.items()):
            ratios[name, title] = ratio = rate.per_second / peer.per_second
            share = f"{flops[name][title] * rate.per_second / peak:.0%}" if name in flops else ""
            print(f"{title:10}{name:16}{rate.per_second:9.1f}{ratio:8.2f}{rate.gigabytes:9.2f}  {share}")
    return ratios
