"""`cueword diff`: reads two revisions, compares them, and prints the result."""

import json
from collections.abc import Mapping, Sequence
from contextlib import chdir, closing
from dataclasses import replace
from functools import cache, partial
from typing import Literal

import typer
from dvc.exceptions import DvcException
from dvc.repo import Repo

from cueword.core.errors import CuewordError
from cueword.core.registry import is_plugin, plugin_errors
from cueword.core.settings import load, read_params, validate
from cueword.evaluation.comparison import Snapshot, compare, most_changed
from cueword.evaluation.gate import GateSettings
from cueword.evaluation.loading import load_metrics
from cueword.evaluation.metric import Metric
from cueword.evaluation.metrics import METRICS
from cueword.evaluation.reports import definition
from cueword.evaluation.runs import Run
from cueword.evaluation.signature import Pseudonyms
from cueword.evaluation.significance import Result, SignificanceSettings
from cueword.evaluation.sweeps import rank
from cueword.report.diff import print_terminal, to_markdown
from cueword.report.settings import ReportSettings
from cueword.workspace.lineup import modernised
from cueword.workspace.repo import open_project
from cueword.workspace.revision import Revision


def print_diff(before: str, after: str, form: Literal["terminal", "markdown", "json"], responses: int) -> str:
    """Returns the gate's outcome."""
    result = diff(before, after, responses)
    if form == "terminal":
        print_terminal(result)
    else:
        as_json = partial(json.dumps, indent=2, ensure_ascii=False, default=str)
        text = to_markdown(result) if form == "markdown" else as_json(result)
        typer.echo(text.encode("utf-8"))  # as bytes, so that a redirected file is UTF-8 on any system
    return str(result["gate"]["outcome"])


def diff(before: str, after: str, responses: int) -> Result:
    """The workspace's params.yaml sets the tests and the gate, whichever revisions are compared."""
    try:
        with closing(Repo()) as repo, chdir(repo.root_dir), plugin_errors():
            settings, gate = load("significance", SignificanceSettings), load("gate", GateSettings)
            old, new = Revision(repo, before), Revision(repo, after)
            sides = [old.snapshot, new.snapshot]
            if len({side.params.get("format_version") for side in sides}) > 1:
                sides = list(map(_respelt, sides))
            result = compare(
                sides[0], sides[1], settings, gate, cache(_find_metric), load("report", ReportSettings).min_posts
            )
            return result | {"responses": _changed_responses(old, new, responses)}
    except DvcException as error:
        raise CuewordError(f"{error}; run this inside a project that has git and DVC") from None


def rank_settings(points: Mapping[str, Sequence[str]], metrics: Sequence[str]) -> Result:
    """A sweep's verdict, from the commits of each setting's experiments."""
    with open_project() as repo, plugin_errors():
        sides = {point: [Revision(repo, commit).snapshot for commit in commits] for point, commits in points.items()}
        settings, min_posts = load("significance", SignificanceSettings), load("report", ReportSettings).min_posts
        return rank(sides, metrics, settings, cache(_find_metric), min_posts)


def _find_metric(name: str, code: str | None) -> Metric | None:
    """Only the workspace's own params.yaml says which plug-ins may run, and never a stored report."""
    listed = validate(read_params().get("metrics", []), list[str], "metrics")
    entries = filter(is_plugin, listed) if code else {name} & METRICS.built_in.keys()
    metrics = (metric for entry in entries for metric in load_metrics(entry))
    return next((metric for metric in metrics if (metric.name, definition(metric).get("code")) == (name, code)), None)


def _respelt(side: Snapshot) -> Snapshot:
    """With today's keys, so that one which was only renamed is no change."""
    tables = {
        section: {name: modernised(entry) for name, entry in side.params[section].items()}
        for section in side.params.keys() & {"models", "systems"}
    }
    if "seed" in (training := dict(side.params.get("training", {}))):
        training["seeds"] = [training.pop("seed")]
        tables["training"] = training
    return replace(side, params=side.params | tables)


def _changed_responses(old: Revision, new: Revision, count: int) -> list[Result] | None:
    """None when responses changed but this machine does not have them."""
    if not (changes := most_changed(old.snapshot, new.snapshot, count)):
        return []
    if not (test := new.test_set() or old.test_set()):
        return None
    names = Pseudonyms(test)
    posts = dict(zip(names.posts, test.posts, strict=True))

    def texts(side: Revision, run: Run, row: int) -> tuple[str | None, str | None]:
        """Looked up by pseudonym, so a file that is out of step with the scores shows nothing."""
        scores, said = side.snapshot.first(run).loc[row], {names.response(text): text for text in side.responses(run)}
        return posts.get(scores["post"]), said.get(scores["response"])

    for change in changes:
        run, row = Run(change["system"], change["beam"]), change.pop("row")
        (change["post"], change["before"]), (_, change["after"]) = texts(old, run, row), texts(new, run, row)
    return [change for change in changes if None not in (change["post"], change["before"], change["after"])] or None
