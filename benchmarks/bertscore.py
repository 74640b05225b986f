"""BERTScore for four layers and twelve runs, beside the bert-score package. Both times include loading BERT.

The corpus's own responses stand in for every run's, so none repeats as a trained system's would.
"""

import json
import sys
from pathlib import Path

import numpy as np

from benchmarks.measuring import TOOLS, Options, run
from benchmarks.peers.environment import peer_command
from benchmarks.projects import CACHE
from cueword.core.files import read_json, write_json
from cueword.evaluation.bert_model import DEFAULT_MODELS, BertSettings, locate_bert

_POSTS, _REFERENCES, _RUNS = 50, 4, 12


def compare_bertscore(corpus: Path, options: Options) -> dict[str, float]:
    """One round, whatever is asked: the package takes minutes."""
    lines = run([TOOLS / "cueword", "pairs", corpus]).output.split("\n")
    responses = sorted({json.loads(line)["response"] for line in lines if line})
    texts = np.random.default_rng(1).choice(np.array(responses, object), (_POSTS, _REFERENCES + _RUNS))
    settings = BertSettings(*DEFAULT_MODELS["zh"])
    sides = {"references": texts[:, :_REFERENCES].tolist(), "runs": texts[:, _REFERENCES:].T.tolist()}
    write_json(
        work := CACHE / "bertscore.json", {"model": str(locate_bert(settings)), "layers": settings.layers} | sides
    )

    peer, ours = run([*peer_command("bert_score_calls.py"), work]), run([sys.executable, "-m", __name__, work])
    print(f"{f'{_POSTS} posts, {_RUNS} runs':24}{'seconds':>8}{'ratio':>8}{'peak GB':>9}")
    for name, usage in (("bert-score", peer), ("cueword", ours)):
        print(f"{name:24}{usage.seconds:8.0f}{peer.seconds / usage.seconds:8.2f}{usage.gigabytes:9.2f}")
    gap = np.abs(np.subtract(json.loads(peer.output), json.loads(ours.output))).max()
    print(f"The scores differ by at most {gap:.0e}")
    return {"bertscore": peer.seconds / ours.seconds}


def score(path: Path) -> None:
    from cueword.core.runtime import RuntimeSettings
    from cueword.evaluation.bert_matching import BertSource, Matching, bert_scores

    work = read_json(path)
    source = BertSource(Path(work["model"]), "", tuple(work["layers"]), "cpu", RuntimeSettings().processes)
    print(json.dumps(bert_scores(source, Matching(work["runs"], work["references"]))[0].tolist()))


if __name__ == "__main__":
    score(Path(sys.argv[1]))
