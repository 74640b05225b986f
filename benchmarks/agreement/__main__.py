"""How well each built-in metric agrees with people's ratings, and how often it prefers a person to a non-answer."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.agreement.non_answers import non_answers
from cueword.core.errors import CuewordError, plain_errors
from cueword.core.settings import Language
from cueword.corpus.cleaning import letters
from cueword.corpus.given_posts import read_posts
from cueword.corpus.held_out import HeldOut
from cueword.corpus.settings import CorpusSettings
from cueword.evaluation.appropriateness.settings import ScorerSettings
from cueword.evaluation.estimators import Array
from cueword.evaluation.loading import load_metrics
from cueword.evaluation.metric import Metric
from cueword.evaluation.metrics.appropriateness import Appropriateness
from cueword.evaluation.ratings.correlation import correlations
from cueword.evaluation.runs import Evaluation, Run
from cueword.scoring.inputs import Training, sample_of
from cueword.scoring.metrics import LEADING, choose_metrics, make_scorer
from cueword.scoring.settings import ScoreSettings

METRICS = (LEADING, "bertscore", "bleu", "chrf")
EMBEDDING = ("embedding_average", "embedding_extrema", "embedding_greedy")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.agreement", description=__doc__)
    parser.add_argument("--ratings", type=Path, help="JSON lines: post, response, ratings; context, references, set")
    parser.add_argument("--test", type=Path, help="a corpus, whose replies are set against non-answers")
    parser.add_argument("--posts", type=int, default=400, help="drawn from the test corpus")
    parser.add_argument("--replies", type=int, default=1, help="that such a post has at least")
    parser.add_argument("--train", type=Path, help="a corpus to adapt the scorer on, less the rated and drawn posts")
    parser.add_argument("--pairs", type=int, default=ScorerSettings.pairs, help="as appropriateness.pairs")
    parser.add_argument("--precision", help="of all the pretrained models, in place of their defaults")
    parser.add_argument("--scorer", type=Path, help="a saved scorer; with --train, where to save it")
    parser.add_argument("--metrics", nargs="+", default=METRICS, choices=METRICS)
    parser.add_argument("--workspace", type=Path, help="a built one, whose word vectors add the embedding metrics")
    given = parser.parse_args()
    if not (given.ratings or given.test):
        parser.error("give --ratings, --test or both")

    rows = read_rated(given.ratings) if given.ratings else []
    test, people = draw(given.test, given.posts, given.replies) if given.test else (HeldOut([], [], [], []), [])
    posts = [*test.posts, *(row["post"] for row in rows)]
    language: Language = sample_of(posts).language
    both = {"precision": given.precision} if given.precision else {}
    settings = ScoreSettings.of({"bertscore": both | {"layers": [9, 12]}, LEADING: both | {"pairs": given.pairs}})
    metrics = choose_metrics(given.metrics, settings, language, references=True)
    if LEADING in metrics:
        training = given.train and Training.checked(
            [given.train], HeldOut([], [], posts, []), language, settings.corpus
        )
        scorer, _ = make_scorer(language, settings, given.scorer, training)
        metrics[LEADING] = Appropriateness(scorer)
        if given.train and given.scorer:
            scorer.save(given.scorer)

    with TemporaryDirectory() as scratch:
        if given.workspace:
            metrics |= {name: load_metrics(name)[0] for name in EMBEDDING}
            for name in ("segmenter", "vectors"):
                Path(scratch, name).symlink_to(given.workspace.resolve() / "data" / name)
        if rows:
            print(f"\nSpearman's correlation with the mean rating\n{agreement(rows, metrics, Path(scratch))}")
        if people:
            table = wins(test, people, language, metrics, Path(scratch))
            print(f"\nThe person's wins, in percent of {len(people)} posts; a tie is a loss\n{table}")


def read_rated(path: Path) -> list[dict[str, Any]]:
    rows = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            row = {"set": path.stem, "context": [], "references": []} | json.loads(line)
            rows.append(row | {"rating": np.mean(row["ratings"]), "post": row["post"], "response": row["response"]})
        except ValueError, KeyError, TypeError:
            raise CuewordError(f"{path}, line {number}: it must be JSON with a post, a response and ratings") from None
    return rows


def draw(path: Path, count: int, least: int) -> tuple[HeldOut, list[str]]:
    """Posts, and one reply to each as the person's. Up to four others are the references. None quotes its post."""
    found, random, kept = read_posts([path], CorpusSettings()).held_out, Random(1), []
    for context, post, said in zip(found.contexts, found.posts, found.references, strict=True):
        replies = [each for each in said if letters(each) not in letters(post) and letters(post) not in letters(each)]
        if len(replies) >= max(least, 1):
            kept.append((context, post, random.sample(replies, min(len(replies), 5))))
    if len(kept := random.sample(kept, min(max(count, 0), len(kept)))) < 2:
        raise CuewordError(f"{path}: fewer than two posts with {least} replies were drawn")
    contexts, posts, drawn = map(list, zip(*kept, strict=True))
    return HeldOut(posts, contexts, posts, [each[1:] for each in drawn]), [each[0] for each in drawn]


def measure(metrics: dict[str, Metric], test: HeldOut, said: Sequence[list[str]], data: Path) -> dict[str, Array]:
    """Each metric's scores, as (lists of responses, posts). One that reads references needs some for every post."""
    evaluation = Evaluation(data, "test", test, {Run(str(n)): {"response": each} for n, each in enumerate(said)})
    found = {}
    for name, metric in metrics.items():
        if all(test.references) or not metric.reads_references:
            columns = [f"{name}.{each}" for each in metric.statistics] or [name]
            tables = (pd.DataFrame(list(each), columns=columns) for each in metric.measure(evaluation).values())
            found[name] = np.array([metric.each(table) for table in tables])
    return found


def agreement(rows: list[dict[str, Any]], metrics: dict[str, Metric], data: Path) -> pd.DataFrame:
    """With 95% intervals, from resampling posts."""
    table: dict[str, dict[str, str]] = {}
    for name, rated in pd.DataFrame(rows).groupby("set", sort=False):
        test = HeldOut(*(rated[column].tolist() for column in ("post", "context", "post", "references")))
        for metric, (scores,) in measure(metrics, test, [rated["response"].tolist()], data).items():
            found = correlations(scores, rated["rating"].to_numpy(), test.posts, alpha=0.05, seed=1)
            cell = "{:.2f} ({:.2f} to {:.2f})".format(*found["spearman"]) if found else "-"
            table.setdefault(f"{name} ({len(rated)})", {})[metric] = cell
    return pd.DataFrame(table).fillna("-")


def wins(test: HeldOut, people: list[str], language: Language, metrics: dict[str, Metric], data: Path) -> pd.DataFrame:
    """Posts where a non-answer has the person's own letters, in their order, are left out of its row."""
    kinds = non_answers(test, people, language)
    differs = np.array([[letters(a) != letters(b) for a, b in zip(people, x, strict=True)] for x in kinds.values()])
    scores = measure(metrics, test, [people, *kinds.values()], data)
    won = {
        name: 100 * ((each[0] > each[1:]) & differs).sum(1) / differs.sum(1).clip(1) for name, each in scores.items()
    }
    return pd.DataFrame(won, index=list(kinds))[differs.any(1)].round(1)


if __name__ == "__main__":
    pd.set_option("display.width", 200, "display.max_columns", 20, "display.unicode.east_asian_width", True)
    with plain_errors():
        main()
