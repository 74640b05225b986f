"""How well each metric agrees with people, as the page, the summary and the terminal show it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from cueword.evaluation.metric import HUMAN
from cueword.evaluation.ratings.correlation import LEAST_DIALOGUES
from cueword.evaluation.reports import Description


class Correlation(NamedTuple):
    label: str
    spearman: tuple[str, str]  # the value, and its interval
    pearson: tuple[str, str]
    responses: int
    bar: list[float]  # Spearman's low end, value and high end, from 0 for −1 to 100 for 1


@dataclass(frozen=True)
class Question:
    name: str
    basis: str
    correlations: list[Correlation]  # the highest first
    systems: dict[str, tuple[str, str, str]]  # the mean rating, its interval, and the posts that it rests on
    remark: str


def questions(agreement: Mapping[str, Any] | None, described: Mapping[str, Description]) -> list[Question]:
    """From the contents of agreement.json."""
    return [_question(name, found, described) for name, found in (agreement or {}).get("questions", {}).items()]


def _question(name: str, found: Mapping[str, Any], described: Mapping[str, Description]) -> Question:
    defined = {metric: each for metric, each in found["metrics"].items() if "spearman" in each}
    correlations = [
        Correlation(
            described[metric].label + (" (lower is better)" if described[metric].better == "lower" else ""),
            _shown(each["spearman"]),
            _shown(each["pearson"]),
            each["responses"],
            [50 + 50 * each["spearman"][part] for part in ("low", "value", "high")],
        )
        for metric, each in sorted(defined.items(), key=lambda pair: -pair[1]["spearman"]["value"])
    ]
    low, high = found["range"]
    counts = {noun: found[f"{noun}s"] for noun in ("rating", "response", "post")}
    ratings, responses, posts = (f"{count:,} {noun}{'s' * (count > 1)}" for noun, count in counts.items())
    basis = f"{ratings} from {low:g} to {high:g}, of {responses} to {posts}"
    systems = {system: (*_shown(mean), f"{mean['posts']:,}") for system, mean in found["systems"].items()}
    return Question(name, basis, correlations, systems, _remark(found, described))


def _remark(found: Mapping[str, Any], described: Mapping[str, Description]) -> str:
    if found["dialogues"] < LEAST_DIALOGUES:
        return f"A correlation takes ratings of {LEAST_DIALOGUES} posts or more, each from another dialogue."
    reasons = {
        "a side does not vary, or too few have a score": [
            n for n, x in found["metrics"].items() if "spearman" not in x
        ],
        "only a whole set of responses has a score": [
            name
            for name, each in described.items()
            if each.test and each.group != HUMAN and name not in found["metrics"]
        ],
    }
    return " ".join(
        f"There is no correlation for {', '.join(described[name].label for name in names)}, as {reason}."
        for reason, names in reasons.items()
        if names
    )


def _shown(found: Mapping[str, float]) -> tuple[str, str]:
    value, low, high = (f"{found[part]:z.2f}".replace("-", "−") for part in ("value", "low", "high"))
    return value, f"{low} to {high}"
