"""How well each metric agrees with people, as the page, the summary and the terminal show it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cueword.evaluation.metric import HUMAN
from cueword.evaluation.ratings.correlation import LEAST_DIALOGUES
from cueword.evaluation.reports import Description
from cueword.report.results import Scores
from cueword.report.scoreboard import legend_of
from cueword.report.table import Bar, Column, Entry, Row, Table


@dataclass(frozen=True)
class Question:
    name: str
    basis: str
    correlations: Table  # the highest first; it may have no rows
    means: Table
    remark: str


def questions(scores: Scores) -> list[Question]:
    found = (scores.agreement or {}).get("questions", {})
    return [_question(number, name, found[name], scores) for number, name in enumerate(found, 1)]


def _question(number: int, name: str, found: Mapping[str, Any], scores: Scores) -> Question:
    low, high = found["range"]
    counts = {noun: found[f"{noun}s"] for noun in ("rating", "response", "post")}
    ratings, responses, posts = (f"{count:,} {noun}{'s' * (count > 1)}" for noun, count in counts.items())
    basis = f"{ratings} from {low:g} to {high:g}, of {responses} to {posts}"
    intervals = f"{basis}. The {scores.level} intervals cover the choice of posts, not of raters."

    defined = {metric: each for metric, each in found["metrics"].items() if "spearman" in each}
    rows = [
        Row(
            scores.described[metric].label + " (lower is better)" * (scores.described[metric].better == "lower"),
            [_entry(each["spearman"], bar=True), _entry(each["pearson"]), Entry.count(each["responses"])],
        )
        for metric, each in sorted(defined.items(), key=lambda pair: -pair[1]["spearman"]["value"])
    ]
    columns = [Column("spearman", "Spearman", line=0), Column("pearson", "Pearson"), Column("responses", "Responses")]
    caption = f"{intervals} Each distinct response's score is set against the mean of its ratings."
    title, legend = f"Agreement with people: {name}", legend_of(scores.described[metric] for metric in defined)
    correlations = Table(f"agreement_{number}", title, "Metric", columns, rows, caption, legend)

    rows = [Row(system, [_entry(mean), Entry.count(mean["posts"])]) for system, mean in found["systems"].items()]
    columns = [Column("mean", "Mean rating"), Column("posts", "Posts rated")]
    caption = f"{intervals} Means compare only between systems that were rated on the same posts."
    means = Table(f"ratings_{number}", f"People's ratings: {name}", "System", columns, rows, caption)
    return Question(name, basis, correlations, means, _remark(found, scores.described))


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


def _entry(found: Mapping[str, float], bar: bool = False) -> Entry:
    value, low, high = (f"{found[part]:z.2f}".replace("-", "−") for part in ("value", "low", "high"))
    fields = {"": found["value"], "_low": found["low"], "_high": found["high"]}
    drawn = Bar(found["low"], found["value"], found["high"]) if bar else None
    return Entry(value, fields, f"{low} to {high}", bar=drawn)
