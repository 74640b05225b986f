"""What a run shows in Prefect's page. Artifacts hold names and numbers, and never the corpus's text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from prefect.artifacts import create_markdown_artifact
from prefect.states import State

from cueword.core.files import read_json
from cueword.flows.graph import Graph
from cueword.flows.project import Project
from cueword.flows.steps import fault
from cueword.workspace.repo import open_project

_CHECKS = "data/checks/*.json"
# These messages name rows by number. Other errors may quote a file, so they stay in the log.
_BROKEN_CONTRACT = re.compile(r"(\S[^\n]*) failed validation\. (.*)", re.DOTALL)

Metrics = dict[str, dict[str, float]]  # the path to a group of numbers, such as "s2sa beam5", then each by name


def publish(key: str, description: str, *blocks: str) -> None:
    create_markdown_artifact("\n\n".join(blocks), key=key, description=description)


def publish_validation(graph: Graph, states: Mapping[str, State]) -> None:
    failed, passed = [], []
    for name, state in states.items():
        if state.is_failed() and (broken := _BROKEN_CONTRACT.match(str(fault(state)))):
            failed.append([name, broken[1], "FAILED", broken[2]])
        elif state.is_completed():
            files = (path for path in graph.outputs(name) if path.match(_CHECKS))
            for each in (each for path in files for each in read_json(path)):
                passed.append([name, each["table"], f"{each['rows']:,} rows passed", "; ".join(each["checks"])])
    if failed or passed:
        summary = f"Tables that passed validation: {len(passed)}. Tables that failed: {len(failed)}."
        publish("validation", summary, table(["Stage", "Table", "Result", "Checks"], failed + passed))


def publish_metrics(project: Project, graph: Graph) -> bool:
    """Only those that these stages write: any others may be stale."""
    outputs = {path for name in graph.stages for path in graph.outputs(name)}
    metrics = read_metrics(project, outputs)
    if metrics:
        names = dict.fromkeys(name for group in metrics.values() for name in group)
        rows = ([name, *(number(group.get(name)) for group in metrics.values())] for name in names)
        publish("metrics", "Every metric of this run.", table(["Metric", *metrics], rows))
    return bool(metrics)


def read_metrics(project: Project, only: set[Path] | None = None, revision: str = "") -> Metrics:
    """Of the workspace, unless a revision is given. The controls are left out, since they are no systems."""
    from cueword.workspace.revision import WORKSPACE, Revision  # a refresh with nothing new is spared pandas

    with open_project(project.root) as repo:
        shown = repo.metrics.show(revs=[revision] if revision else None)[revision]
        controls = Revision(repo, revision or WORKSPACE).controls
    metrics: Metrics = {}
    for file, content in shown.get("data", {}).items():
        if only is None or project.root / file in only:
            for (*group, name), value in _leaves(content.get("data", {})):
                if not (group and group[0] in controls):
                    metrics.setdefault(" ".join(group) or file, {})[name] = value
    return metrics


def _leaves(values: Mapping[str, Any], *path: str) -> Iterator[tuple[tuple[str, ...], float]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, *path, key)
        elif isinstance(value, int | float):
            yield (*path, key), value


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.4g}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(map(plain, row))} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + " --- |" * len(header), *lines[1:]])


def plain(text: str) -> str:
    """On one line, with nothing that Markdown would take for markup."""
    return re.sub(r"[\\`*\[\]<>|&~$]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
