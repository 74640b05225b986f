"""Turns runs' responses into per-post scores that hold no text, and gathers the numbers of reports/metrics.json."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from cueword.corpus.texts import post_id
from cueword.errors import CuewordError
from cueword.evaluation.bleu import bleu_counts
from cueword.evaluation.diversity import ngrams
from cueword.evaluation.embedding import Array, embedding_scores, read_vectors
from cueword.evaluation.estimators import Estimator
from cueword.evaluation.held_out import HeldOut, Run
from cueword.evaluation.scores import DECIMALS, HASHED
from cueword.evaluation.signature import Pseudonyms
from cueword.evaluation.significance import rounded
from cueword.tables import read_table

Columns = Mapping[str, list[Any]]
Measures = Mapping[str, Mapping[str, Any]]  # the `measure` stage's output, by system


@dataclass(frozen=True)
class Scorer:
    test: HeldOut
    words: HeldOut  # the same posts, segmented
    bertscore: Path
    vectors: Path
    vocabulary: Path

    def score(self, responses: Mapping[Run, Columns], measures: Measures) -> dict[Run, pd.DataFrame]:
        """A table for each run, in the order of the posts' pseudonyms."""
        self.test.require(self.words.ids, "the segmented test set")
        sentences = chain(*self.words.references, *(columns["words"] for columns in responses.values()))
        vectors = read_vectors(self.vectors, set(chain.from_iterable(sentences)))
        idf = read_table(self.vocabulary, ["idf"])["idf"].to_numpy()
        bert = read_table(self.bertscore).to_pandas()
        tables = {}
        for run, columns in responses.items():
            ours = bert[bert["run"] == str(run)].reset_index(drop=True)
            self.test.require(ours["post_id"], f"{self.bertscore}, for {run},")
            table = ours.drop(columns=["run", "post_id"]).join(self._from_responses(columns, vectors, idf))
            if likelihood := measures[run.system]["likelihood"]:
                self.test.require(likelihood["post_ids"], f"the likelihood of {run.system}")
                table = table.assign(loss=likelihood["loss"], target_tokens=likelihood["tokens"])
            order = ["post", *table.columns.drop(list(HASHED)), *HASHED[1:]]  # ragged columns last, for the eye
            tables[run] = table[order].round(DECIMALS).sort_values("post", ignore_index=True)
        return tables

    def _from_responses(self, columns: Columns, vectors: Mapping[str, Array], idf: Array) -> pd.DataFrame:
        names = Pseudonyms(self.test)
        rows = []
        for row, post in enumerate(self.test.posts):
            response, words, ids, sizes = (
                columns[key][row] for key in ("response", "words", "ids", "vocabulary_sizes")
            )
            rows.append(
                {
                    "post": names.post(post),
                    **embedding_scores(words, self.words.references[row], vectors),
                    **bleu_counts(response, self.test.references[row]),
                    "words": len(words),
                    "tokens": len(ids),
                    "idf_sum": idf[ids].sum(),
                    "steps": len(sizes),
                    "vocabulary_sum": sum(sizes),
                    "echo": int(post_id(response) == post_id(post)),
                    "unfinished": int(not columns["finished"][row]),
                    "response": names.response(response),
                    "unigrams": names.ngrams(ngrams(words, 1)),
                    "bigrams": names.ngrams(ngrams(words, 2)),
                }
            )
        return pd.DataFrame(rows)


def metric_values(runs: Mapping[Run, Mapping[str, Estimator]], measures: Measures) -> dict[str, Any]:
    """{system: {beam: {metric: number}}}"""
    metrics: dict[str, Any] = {}
    for run, estimators in runs.items():
        costs = {f"beam{cost['beam']}": cost for cost in measures[run.system]["cost"]}
        if run.beam not in costs:
            raise CuewordError(f"the decoding cost of {run} was not measured; run `dvc repro`")
        values = {metric: estimator.value for metric, estimator in estimators.items()}
        values |= {metric: costs[run.beam][metric] for metric in ("flops", "activations")}
        metrics.setdefault(run.system, {})[run.beam] = {metric: rounded(value) for metric, value in values.items()}
    return metrics
