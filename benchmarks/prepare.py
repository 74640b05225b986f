"""From a corpus to subwords with `dvc repro bpe`, beside pkuseg's and subword-nmt's own commands."""

import json
import os
from pathlib import Path

from benchmarks.measuring import TOOLS, Options, Usage, run
from benchmarks.peers.environment import peer_command
from benchmarks.projects import CACHE, new_project
from cueword.core.files import write_text
from cueword.core.settings import read_params
from cueword.text.pkuseg_model import original_model


def compare_preparing(corpus: Path, options: Options) -> dict[str, float]:
    """One round, whatever is asked: it takes minutes."""
    pairs = [json.loads(line) for line in run([TOOLS / "cueword", "pairs", corpus]).output.split("\n") if line]
    project = new_project(CACHE / "prepare/project", corpus, "cpu", {"bpe": {"merges": 8000, "min_count": 5}})
    write_text(sentences := CACHE / "prepare/sentences", "".join(f"{p['post']}\n{p['response']}\n" for p in pairs))
    merges, cores = read_params(project / "params.yaml")["bpe"]["merges"], min(os.cpu_count() or 1, 8)
    tools = [*peer_command("text_tools.py"), sentences, original_model(), merges]
    run(["dvc", "repro", "check_params"], project)  # it fetches downloads, and serves the whole graph

    alone = run([*tools, 1])

    def show(title: str, usage: Usage) -> float:
        print(f"{title:36}{usage.seconds:8.0f}{alone.seconds / usage.seconds:8.2f}{usage.gigabytes:9.2f}", flush=True)
        return alone.seconds / usage.seconds

    print(f"{f'{len(pairs):,} pairs, {merges:,} merges':36}{'seconds':>8}{'ratio':>8}{'peak GB':>9}")
    show("the tools, one process", alone)
    ratio = show("dvc repro bpe", run(["dvc", "repro", "bpe"], project))
    show(f"the tools, {cores} workers", run([*tools, cores]))
    # Reversed texts are all new, and as hard to segment.
    extra = (json.dumps({side: text[::-1] for side, text in pair.items()}) for pair in pairs[::100])
    write_text(project / "data/extra/new.jsonl", "\n".join(extra))
    show("dvc repro bpe, with 1% more pairs", run(["dvc", "repro", "bpe"], project))
    return {"prepare": ratio}
