"""The check of the metrics: where each puts a person's reply and the controls."""

from dataclasses import replace

from cueword.report.results import Scores
from cueword.report.scoreboard import Cell, label_of, legend_of
from cueword.report.table import Column, Entry, Row, Table

_CAPTION = (
    "✗ is a control that the person is not clearly above. With each control's score is the {level} interval of the "
    "person's lead over it. A row's scores are on the same posts and references. The person's own reply is never "
    "among those references, so a row that needs them can differ from the other tables."
)


def control_lines(scores: Scores) -> dict[str, str]:
    """What each is, by its name."""
    source = "the training responses" if scores.controls.get("drawn_from") == "training" else "the references"
    lines = {
        "human": "A person's reply, taken from the references.",
        "echo": "The post, repeated.",
        "commonest": f"The commonest of {source}, to every post.",
        "random": f"One of {source}, drawn at random.",
        "scrambled": "The person's words, shuffled.",
    }
    return {name: lines[kind] for kind, name in scores.controls.get("names", {}).items()}


def check_table(scores: Scores) -> Table | None:
    """A metric that could not score the person still shows where it puts the rest."""
    rows, names = [], scores.controls.get("names", {})
    for name, check in scores.controls.get("checks", {}).items():
        metric = scores.described[name]
        found = check["scores"] or {kind: scores.controls["scores"][each].get(name) for kind, each in names.items()}
        entries = [Entry.words(metric.standing, why_unchecked(scores, name) if metric.standing == "unchecked" else "")]
        for kind in names:
            entry = _entry(Cell(name, metric, found[kind])) if found.get(kind) else Entry()
            entries.append(replace(entry, outcome="worse") if kind in metric.fails else entry)
        entries.append(Entry.count(check["posts"] or scores.significance["posts"]))
        rows.append(Row(label_of(metric) + " (lower is better)" * (metric.better == "lower"), entries))
    if not rows:
        return None
    columns = [
        Column("check", "Check", prose=True),
        *map(Column, names, names.values(), strict=True),
        Column("posts", "Posts"),
    ]
    title, caption = "Where each metric puts a person and the controls", _CAPTION.format(level=scores.level)
    legend = control_lines(scores) | legend_of(scores.described[name] for name in scores.controls["checks"])
    return Table("controls", title, "Metric", columns, rows, caption, legend)


def _entry(cell: Cell) -> Entry:
    lead = {f"_lead_{end}": cell.score[f"delta_{end}"] for end in ("low", "high") if "delta" in cell.score}
    return Entry(cell.show("value"), {"": cell.value} | lead, cell.span("delta_"))


def why_unchecked(scores: Scores, metric: str) -> str:
    if not scores.person:
        return "there is no person's reply to score" if scores.controls else "this report has none"
    check = scores.controls["checks"][metric]
    if not (posts := check["posts"]):
        return "no post has a second reference" if check["apart"] else "it gave the person no score"
    if check["apart"] and posts < scores.significance["posts"]:
        return "too few posts have a second reference"
    return "there are too few posts or dialogues to tell"
