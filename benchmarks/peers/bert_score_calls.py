"""The bert-score package, with a call for each layer and run. It prints F1 as (runs, posts, layers)."""

import json
import sys
from pathlib import Path

import torch
from bert_score import BERTScorer

if __name__ == "__main__":
    work = json.loads(Path(sys.argv[1]).read_bytes())
    every_reference = [text for texts in work["references"] for text in texts]
    by_layer = []
    for layer in work["layers"]:
        scorer = BERTScorer(work["model"], layer, idf=True, idf_sents=every_reference, nthreads=0, batch_size=16)
        by_layer.append(torch.stack([scorer.score(run, work["references"], batch_size=16)[2] for run in work["runs"]]))
    print(json.dumps(torch.stack(by_layer, dim=2).tolist()))
