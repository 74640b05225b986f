"""Lays a diff out as sections, and writes them for a terminal or as Markdown."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from itertools import accumulate, groupby

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cueword.core.escaping import code_span, markdown_text, visible
from cueword.evaluation.significance import Result

COLOURS = {"better": "green", "worse": "red", "not comparable": "yellow", "not established": "yellow"}
_SIGNS = {"passed": "✅", "undecided": "⚠️", "failed": "❌"}
_HEADER = ["Metric", "Before", "After", "Change", "Interval", "p", "Verdict"]
_MOST = 20  # rows of a comment that are in sight
_LIMIT = 60_000  # bytes; GitHub takes a comment of 65,536 characters


class Quoted(str):
    """Text from a corpus or from params.yaml, which must not act as markup."""


@dataclass(frozen=True)
class Section:
    title: str
    notes: Sequence[str] = ()
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()


def print_terminal(diff: Result) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 200  # a log or a pipe has no edge to wrap at
    for section in _sections(diff):
        console.print(Text(visible(section.title), style="bold"))
        for note in section.notes:
            console.print(Text(visible(note)))
        if section.rows:
            table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, padding=(0, 0, 0, 1))
            for name, *cells in zip(section.header, *section.rows, strict=True):
                prose = any(" " in cell or isinstance(cell, Quoted) for cell in cells)
                table.add_column(name, overflow="fold", no_wrap=not prose)  # names and numbers stay whole
            for row in section.rows:
                table.add_row(*(Text(visible(cell)) for cell in row), style=COLOURS.get(row[-1]))
            console.print(table)
        console.print()


def to_markdown(diff: Result) -> str:
    """A comment for a pull request: the gate, the changes that matter, and the rest folded away."""
    sides, *details, gate = _sections(diff)
    changes = [change for change in diff["metrics"] if change["verdict"] != "unchanged"]
    counts = Counter(change["verdict"] for change in changes)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()) or "none"
    main = [c for c in changes if c["verdict"] in ("better", "worse") or c["metric"] in diff["gate"]["margins"]]
    main.sort(key=lambda change: (change["metric"] not in diff["gate"]["margins"], change["verdict"] != "worse"))
    notes = [f"{sides.title}. Changed scores: {tally}.", *_first(gate.notes)]
    notes += [f"Here are {_MOST} of the {len(main)} that are in the gate, better or worse."] * (len(main) > _MOST)
    rows = [[Quoted(_names([change])), *_metric_row(change)] for change in main[:_MOST]]
    parts = [_markdown([Section(f"{_SIGNS[diff['gate']['outcome']]} {gate.title}", notes, ["System", *_HEADER], rows)])]
    for section in (replace(sides, title="How to read this"), *details):
        if section.notes or section.rows:
            body = _markdown([section]).partition("\n\n")[2]
            parts.append(f"<details><summary>{escape(visible(section.title))}</summary>\n\n{body}\n\n</details>")
    kept = [
        part
        for part, end in zip(parts, accumulate(len(each.encode()) + 2 for each in parts), strict=True)
        if end < _LIMIT
    ]
    cut = ["The rest is too long for a comment: run `cueword diff` to see it."] * (len(kept) < len(parts))
    return "\n\n".join([*kept, *cut])


def _first(notes: Sequence[str]) -> list[str]:
    """The last says what to do."""
    return [*notes[:4], f"And {len(notes) - 5} more.", notes[-1]] if len(notes) > 6 else list(notes)


def sweep_markdown(sweep: Result) -> str:
    changes = [change for change in sweep["metrics"] if change["verdict"] != "unchanged"]
    found: dict[tuple[str, str], list[str]] = {}
    for change in (change for change in changes if change["verdict"] in ("better", "worse")):
        found.setdefault((change["setting"], change["verdict"]), []).append(f"{change['metric']} of {_names([change])}")
    notes = [
        f"{setting}: {verdict} than {sweep['against']} on {', '.join(where)}."
        for (setting, verdict), where in found.items()
    ] or [f"Nothing is shown to be better or worse than {sweep['against']}."]
    method = (
        f"Tests cover seeds and posts together, with {100 * (1 - sweep['alpha']):g}% intervals. "
        "p is adjusted by Holm's method, for each metric over all settings, systems and beams."
    )
    header = ["Setting", "Of", "Metric", sweep["against"], "This", "Change", "Interval", "p", "Verdict"]
    rows = [[change["setting"], _names([change]), *_metric_row(change)] for change in changes]
    return _markdown([Section("Verdict", [*notes, *_reasons(changes), method], header, rows)])


def _markdown(sections: Iterable[Section]) -> str:
    blocks: list[str] = []
    for section in sections:
        blocks += [f"{'###' if blocks else '##'} {markdown_text(section.title)}", *map(markdown_text, section.notes)]
        if section.rows:
            rows = [section.header, ["---"] * len(section.header), *section.rows]
            blocks.append("\n".join(f"| {' | '.join(map(_cell, row))} |" for row in rows))
    return "\n\n".join(blocks)


def _sections(diff: Result) -> Iterator[Section]:
    changes = diff["metrics"]
    notes = [f"The reports of {diff[side]['name']} are stale." for side, stages in diff["stale"].items() if stages]
    notes += [f"{side.capitalize()}: {_names(diff[side])}." for side in ("added", "dropped") if diff[side]]
    notes += _reasons(changes)
    runs = [(name, list(run)) for name, run in groupby(changes, lambda change: _names([change]))]
    if same := [name for name, run in runs if all(change["verdict"] == "unchanged" for change in run)]:
        notes.append(f"No metric changed: {', '.join(same)}.")
    if any(change["verdict"] != "unchanged" and "p" in change for change in changes):
        notes.append(
            f"Paired tests on {diff['posts']} posts, with {100 * (1 - diff['alpha']):g}% intervals. p is adjusted by "
            f"{diff['correction']}."
        )
    if sizes := sorted({tuple(change["seeds"]) for change in changes if "seeds" in change}):
        seeds = " or ".join(f"{old} before and {new} after" for old, new in sizes)
        notes.append(
            f"Values are means over seeds. Changes and their tests cover these seeds too: {seeds}. "
            "Where the two sides share weights, only those are compared."
        )
    if any("doubt" in change and "seeds" not in change for change in changes):
        notes.append("With one seed, an interval covers only the luck of the posts.")
    if partial := [change for change in changes if "posts" in change and change["verdict"] != "unchanged"]:
        counts = sorted({change["posts"] for change in partial})
        posts = str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
        names = ", ".join(dict.fromkeys(change["metric"] for change in partial))
        notes.append(f"A change in {names} is measured on the {posts} posts that have a score on both sides.")
    yield Section(f"{_side(diff['before'])} → {_side(diff['after'])}", notes)

    rows = [[Quoted(each["key"]), _setting(each, "before"), _setting(each, "after")] for each in diff["parameters"]]
    yield Section("Parameters", [] if rows else ["None changed."], ["Key", "Before", "After"], rows)

    for name, run in runs:
        if name not in same:
            yield Section(name, [], _HEADER, [_metric_row(c) for c in run if c["verdict"] != "unchanged"])

    title = "Responses that changed most"
    if diff["responses"] is None:
        yield Section(title, ["They are not on this machine. To get them from a remote: dvc fetch --all-commits"])
    elif diff["responses"]:
        yield Section(
            title, [], ["System", "Post", "Before", "After", "Change"], list(map(_example, diff["responses"]))
        )

    yield Section(f"Gate: {diff['gate']['outcome']}", diff["gate"]["reasons"] + diff["gate"]["notes"])


def _reasons(changes: Sequence[Result]) -> Iterator[str]:
    explained = [change for change in changes if "reason" in change and change["verdict"] != "unchanged"]
    for verdict, reason in dict.fromkeys((change["verdict"], change["reason"]) for change in explained):
        metrics = dict.fromkeys(change["metric"] for change in explained if change["reason"] == reason)
        yield f"{verdict.capitalize()} ({', '.join(metrics)}), because {reason}."


def _side(side: Result) -> str:
    named = side["commit"] and not side["commit"].startswith(side["name"])
    return f"{side['name']} ({side['commit'][:7]})" if named else str(side["name"])


def _names(runs: Sequence[Result]) -> str:
    return ", ".join(f"{run['system']} {run['beam']}" for run in runs)


def _setting(change: Result, side: str) -> str:
    return Quoted(json.dumps(change[side], ensure_ascii=False, default=str)) if side in change else "absent"


def _number(number: float | None, sign: str = "") -> str:
    if number is None:
        return ""
    return format(number, sign + (".4f" if abs(number) < 10 else ".2f" if abs(number) < 1e5 else ".3e"))


def _metric_row(change: Result) -> list[str]:
    values = [_number(change["before"]), _number(change["after"]), _number(change.get("delta"), "+")]
    test = ["", ""]
    if "p" in change:
        interval = " to ".join(_number(change[end], "+") for end in ("delta_low", "delta_high"))
        p = f"{change['p_adjusted']:.3f}" if change["p_adjusted"] >= 0.001 else "<0.001"
        test = [interval, "" if change["verdict"] == "not established" else p]
    return [change["metric"], *values, *test, change["verdict"]]


def _example(change: Result) -> list[str]:
    moved = f"{_number(change['delta'], '+')} {change['metric']}" if change["metric"] else ""
    return [_names([change]), *(Quoted(change[key]) for key in ("post", "before", "after")), moved]


def _cell(text: str) -> str:
    return code_span(text) if isinstance(text, Quoted) else markdown_text(text)
