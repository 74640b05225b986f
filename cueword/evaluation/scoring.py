"""Turns runs' responses into per-post scores that hold no text, and gathers the numbers of reports/metrics.json."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.core.tables import read_table
from cueword.corpus.held_out import HeldOut
from cueword.corpus.texts import post_id
from cueword.evaluation.bleu import bleu_counts
from cueword.evaluation.diversity import ngrams
from cueword.evaluation.embedding import Array, embedding_scores, read_vectors
from cueword.evaluation.estimators import Estimator
from cueword.evaluation.runs import Run, require_posts
from cueword.evaluation.scores import DECIMALS, HASHED
from cueword.evaluation.signature import Pseudonyms
from cueword.evaluation.significance import rounded

Columns = Mapping[str, list[Any]]
Measures = Mapping[str, Mapping[str, Any]]  # the `measure` stage's output, by system


@dataclass(frozen=True)
class Scorer:
    test: HeldOut
    words: HeldOut  # the same posts, segmented
    bertscore: Path
    vectors: Path
    vocabulary: Path

    def score(
        self, responses: Mapping[Run, Columns], measures: Measures, rated: Mapping[Run, pd.DataFrame]
    ) -> dict[Run, pd.DataFrame]:
        """A table for each run, in the order of the posts' pseudonyms."""
        require_posts(self.test, self.words.ids, "the segmented test set")
        embedding = self._embedding(responses)
        idf = read_table(self.vocabulary, ["idf"])["idf"].to_numpy()
        bert = read_table(self.bertscore).to_pandas()
        tables = {}
        for run, columns in tqdm(responses.items(), desc="Scoring", unit="run", disable=None):
            ours = bert[bert["run"] == str(run)].reset_index(drop=True)
            require_posts(self.test, ours["post_id"], f"{self.bertscore}, for {run},")
            table = ours.drop(columns=["run", "post_id"]).join(embedding[run]).join(self._counts(columns, idf))
            if likelihood := measures[run.system]["likelihood"]:
                require_posts(self.test, likelihood["post_ids"], f"the likelihood of {run.system}")
                table = table.assign(loss=likelihood["loss"], target_tokens=likelihood["tokens"])
            if run in rated:
                table = table.join(rated[run])
            order = ["post", *table.columns.drop(list(HASHED)), *HASHED[1:]]  # ragged columns last, for the eye
            tables[run] = table[order].round(DECIMALS).sort_values("post", ignore_index=True)
        return tables

    def _embedding(self, responses: Mapping[Run, Columns]) -> dict[Run, pd.DataFrame]:
        said = list(zip(*(columns["words"] for columns in responses.values()), strict=True))  # by post, then run
        vectors = read_vectors(self.vectors, {word for words in chain(*said, *self.words.references) for word in words})
        scores = [embedding_scores(*post, vectors) for post in zip(said, self.words.references, strict=True)]
        return {run: pd.DataFrame([post[place] for post in scores]) for place, run in enumerate(responses)}

    def _counts(self, columns: Columns, idf: Array) -> pd.DataFrame:
        names = Pseudonyms(self.test)
        rows = []
        for row, post in enumerate(self.test.posts):
            response, words, ids = columns["response"][row], columns["words"][row], columns["ids"][row]
            sizes = columns["vocabulary_sizes"][row]
            rows.append(
                {
                    "post": names.post(post),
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


def metric_values(
    runs: Mapping[Run, Mapping[str, Estimator]], measures: Measures, agreement: Mapping[Run, Mapping[str, float]]
) -> dict[str, Any]:
    """{system: {beam: {metric: number}}}"""
    metrics: dict[str, Any] = {}
    for run, estimators in runs.items():
        costs = {f"beam{cost['beam']}": cost for cost in measures[run.system]["cost"]}
        if run.beam not in costs:
            raise CuewordError(f"the decoding cost of {run} was not measured; run `dvc repro`")
        values = {metric: estimator.value for metric, estimator in estimators.items()}
        values |= {metric: costs[run.beam][metric] for metric in ("flops", "activations")}
        values |= agreement.get(run, {})
        metrics.setdefault(run.system, {})[run.beam] = {metric: rounded(value) for metric, value in values.items()}
    return metrics
