"""How often the tests call equal systems different: in simulations, and among a workspace's own seeds."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.special import stdtr

from cueword.core.errors import CuewordError, plain_errors
from cueword.core.settings import load
from cueword.evaluation.comparison import Snapshot
from cueword.evaluation.estimators import Array, Draws, Estimator, Mean, Pooled
from cueword.evaluation.gate import COLLAPSE, GateSettings
from cueword.evaluation.metrics.diversity import DistinctShare
from cueword.evaluation.scores import estimator_of
from cueword.evaluation.seeds import difference

ALPHA, POSTS, TURNS, SEEDS = 0.05, 300, 6, (2, 3, 5)
NOISES = {"small": 1.0, "large": 5.0}  # a seed's deviation, in standard errors of a mean over the posts
Seeds = Sequence[Estimator]


def mean(random: Generator, skill: Array) -> Estimator:
    return Mean(skill)


def perplexity(random: Generator, skill: Array) -> Estimator:
    tokens = 1.0 + np.arange(POSTS) % 20
    return Pooled(np.column_stack([tokens * (5 - 0.3 * skill), tokens]), lambda sums: np.exp(sums[:, 0] / sums[:, 1]))


def distinct(random: Generator, skill: Array) -> Estimator:
    words = random.geometric(0.004 * np.exp(-0.7 * skill.clip(-6, 6))[:, None], (POSTS, 4))
    return DistinctShare([list(map(str, set(row))) for row in words.tolist()], np.full(POSTS, 4.0))


def two_methods(
    random: Generator,
    metric: Callable[[Generator, Array], Estimator],
    seeds: Sequence[int],
    noise: float,
    edge: float,
    turns: int = 1,
) -> list[Seeds]:
    """A post's score is its own ease, how it suits the method, the seed's luck, and chance. The second has `edge`.

    The `turns` posts of a dialogue suit a method alike.
    """
    ease, error = random.normal(size=POSTS), POSTS**-0.5
    sides: list[Seeds] = []
    for count, advantage in zip(seeds, (0, edge), strict=True):
        skill = ease + random.normal(0, 0.5, POSTS // turns).repeat(turns) + advantage * error
        luck = random.normal(0, noise * error if count > 1 else 0, (count, 1))  # a single one is a fixed file
        sides.append([metric(random, each) for each in skill + luck + random.normal(size=(count, POSTS))])
    return sides


def ours(before: Seeds, after: Seeds) -> float:
    return difference(before, after, paired=False).p


def satterthwaite(before: Seeds, after: Seeds) -> float:
    found = difference(before, after, paired=False)
    variance = found.seeds + found.shared
    freedom = variance**2 / (found.seeds**2 / found.seed_freedom + found.shared**2 / found.post_freedom)
    return float(2 * stdtr(freedom, -abs(found.value) / np.sqrt(variance)))


def posts_alone(before: Seeds, after: Seeds) -> float:
    found = difference(before, after, paired=False)
    return float(2 * stdtr(found.post_freedom, -abs(found.value) / np.sqrt(found.posts)))


def multi_bootstrap(random: Generator, draws: Draws, before: Sequence[Mean], after: Sequence[Mean]) -> float:
    """Resamples the posts, and each side's seeds."""
    means = []
    for side in (before, after):
        by_seed = np.concatenate(draws.bootstrap) @ np.array([each.scores for each in side]).T / POSTS
        means.append(np.take_along_axis(by_seed, random.integers(len(side), size=by_seed.shape), 1).mean(1))
    return float(2 * min(np.mean(means[1] <= means[0]), np.mean(means[1] >= means[0])))


def simulate(trials: int) -> None:
    random = np.random.default_rng(0)
    rivals: list[Callable[..., float]] = [
        partial(multi_bootstrap, random, Draws(POSTS, 1000, 0)),
        satterthwaite,
        posts_alone,
    ]
    print("| Seeds | Seed noise | Mean | Perplexity | Distinct | Multi-Bootstrap | Satterthwaite | Posts alone |")
    for seeds in ((count, count) for count in SEEDS):
        for name, noise in NOISES.items():
            rejected = []
            for _ in range(trials):
                pairs = [two_methods(random, metric, seeds, noise, 0) for metric in (mean, perplexity, distinct)]
                rejected.append([*(ours(*pair) for pair in pairs), *(test(*pairs[0]) for test in rivals)])
            rates = " | ".join(f"{rate:.1%}" for rate in np.mean(np.array(rejected) <= ALPHA, 0))
            print(f"| {seeds[0]} | {name} | {rates} |", flush=True)


def files(trials: int) -> None:
    """A mean, against a fixed file. The seeds' variance then has the fewest degrees of freedom."""
    random = np.random.default_rng(0)
    print("| Seeds | Seed noise | Mean | Satterthwaite |")
    for count in SEEDS:
        for name, noise in NOISES.items():
            pairs = (two_methods(random, mean, (1, count), noise, 0) for _ in range(trials))
            rates = np.mean(np.array([(ours(*pair), satterthwaite(*pair)) for pair in pairs]) <= ALPHA, 0)
            print(f"| {count} | {name} | {rates[0]:.1%} | {rates[1]:.1%} |", flush=True)


def in_dialogues(
    random: Generator, metric: Callable[[Generator, Array], Estimator], seeds: int, draws: Draws
) -> list[float]:
    """The p-value by dialogue, and that which takes the posts as independent."""
    sides = two_methods(random, metric, (seeds, seeds), 1.0, 0, TURNS)
    grouped = [[each.by_dialogue(np.arange(POSTS) // TURNS) for each in side] for side in sides]
    return [ours(old, new) if seeds > 1 else new[0].against(old[0], draws, ALPHA)[1] for old, new in (grouped, sides)]


def dialogues(trials: int) -> None:
    random, draws = np.random.default_rng(0), Draws(POSTS, 1000, 0)
    print("| Of | Mean | Perplexity | Distinct | The same, post by post |")
    for name, seeds in {"Two files": 1, "3 and 3 seeds": 3}.items():
        found = [
            [in_dialogues(random, each, seeds, draws) for each in (mean, perplexity, distinct)] for _ in range(trials)
        ]
        grouped, apart = ([f"{rate:.1%}" for rate in rates] for rates in np.mean(np.array(found) <= ALPHA, 0).T)
        print(f"| {name} | {' | '.join(grouped)} | {', '.join(apart)} |", flush=True)


def reruns(trials: int) -> None:
    """Groups of the baseline's own seeds, which differ by nothing else."""
    from cueword.evaluation.significance import SignificanceSettings
    from cueword.workspace.metrics import metrics_in_use
    from cueword.workspace.repo import open_project
    from cueword.workspace.revision import WORKSPACE, Revision

    with open_project() as repo:
        reports: Snapshot = Revision(repo, WORKSPACE).snapshot
    run = next(run for run in reports.scores if run.system == load("significance", SignificanceSettings).baseline)
    if len(tables := list(reports.scores[run].values())) < 2 * max(SEEDS):
        raise CuewordError(f"training.seeds must list {2 * max(SEEDS)} seeds or more; then run `dvc repro`")
    random, margins = np.random.default_rng(0), load("gate", GateSettings).margins
    draws = Draws(reports.posts, 1000, 0)
    print(f"{len(tables)} seeds of {run}, {reports.posts} posts")
    print("| Metric | 1 seed, posts alone | 2 seeds | 3 seeds | 5 seeds | A collapse, with 1 seed |")
    for name, metric in metrics_in_use().items():
        if not metric.tested or name not in reports.metrics[run]:
            continue
        seeds = [estimator_of(metric, table) for table in tables]
        alone = [after.against(before, draws, ALPHA) for n, before in enumerate(seeds) for after in seeds[:n]]
        rates = [np.mean([p <= ALPHA for _, p in alone])]
        for count in SEEDS:
            groups = (random.permutation(len(seeds))[: 2 * count].reshape(2, count) for _ in range(trials))
            rates.append(np.mean([ours(*([seeds[n] for n in side] for side in each)) <= ALPHA for each in groups]))
        if name in margins:  # of a pair in either order, one is the loser
            rates.append(np.mean([max(low, -high) > COLLAPSE * margins[name] for (low, high), _ in alone]) / 2)
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.seeds", description=__doc__)
    commands = {"simulate": simulate, "files": files, "dialogues": dialogues, "reruns": reruns}
    parser.add_argument("what", choices=commands, help="reruns reads the reports of this workspace")
    parser.add_argument("--trials", type=int, default=1000)
    arguments = parser.parse_args()
    with plain_errors():
        commands[arguments.what](arguments.trials)
