"""Fills the templates: the whole report as HTML, and its numbers as Markdown."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from cueword.core.errors import CuewordError
from cueword.core.escaping import code_span
from cueword.evaluation.metric import HUMAN
from cueword.evaluation.runs import Evaluation
from cueword.report import charts, curves
from cueword.report.agreement import Question, questions
from cueword.report.controls import checks
from cueword.report.curves import COMPARABLE, recall_change
from cueword.report.diff import markdown_text
from cueword.report.examples import Case
from cueword.report.human import human_evaluation
from cueword.report.palette import Look, looks
from cueword.report.results import Scores
from cueword.report.scoreboard import Table, tabulate
from cueword.report.settings import ReportSettings
from cueword.report.verdict import Verdict, judge


@dataclass(frozen=True)
class Workspace:
    """What a workspace knows besides the scores."""

    models: dict[str, Any]  # the method and settings of each trained model
    owners: dict[str, str]  # for each of them, the system whose colour it takes
    histories: dict[str, Any]
    cleaning: dict[str, Any]
    checks: dict[str, list[dict[str, Any]]]


@dataclass(frozen=True)
class Report:
    """Numbers and names, all of which may go into git. Only `page` is given text of the corpus."""

    settings: ReportSettings
    scores: Scores
    curves: dict[str, pd.DataFrame]
    workspace: Workspace | None  # `cueword score` has none

    @classmethod
    def of(
        cls, evaluation: Evaluation, scores: Scores, settings: ReportSettings, workspace: Workspace | None = None
    ) -> "Report":
        scores = replace(scores, settings=settings)
        tables = {
            "differences": curves.differences(tabulate(scores, settings.headline)),
            "cost": curves.cost(evaluation.measures),
            "accuracy": curves.accuracy(evaluation.measures, settings.steps),
            "vocabulary": curves.vocabulary(evaluation, settings.steps),
            "learning": curves.learning(*((workspace.histories, workspace.models) if workspace else ({}, {}))),
        }
        return cls(settings, scores, tables, workspace)

    @property
    def headline(self) -> Table:
        headline = tabulate(self.scores, self.settings.headline)
        if missing := [name for name in self.settings.headline if name not in headline.metrics]:
            raise CuewordError(f"report.headline names {missing[0]}, which no system has; choose another metric")
        return headline

    @property
    def verdict(self) -> Verdict:
        return judge(self.headline, self.scores)

    @property
    def agreement(self) -> list[Question]:
        return questions(self.scores.agreement, self.scores.described)

    def summary(self) -> str:
        return self._fill("summary.md")

    def page(self, examples: list[Case], rating_faults: list[dict[str, Any]]) -> str:
        colours = looks(self.scores.systems, self.scores.baseline)
        tables = {title: tabulate(self.scores, names) for title, names in self.scores.groups.items() if title != HUMAN}
        return self._fill(
            "index.html",
            looks=colours,
            figures=self._figures(colours),
            recall=recall_change(self.curves["learning"]).to_dict("index"),
            tables={title: table for title, table in tables.items() if table.metrics},
            metric_checks=checks(self.scores),
            examples=examples,
            rating_faults=[*rating_faults, *(self.scores.agreement or {}).get("unmatched", ())],
        )

    def _figures(self, colours: dict[str, Look]) -> dict[str, list[charts.Panel]]:
        cost, accuracy = self.curves["cost"], self.curves["accuracy"]
        owners = self.workspace.owners if self.workspace else {}
        model_colours = {model: colours[system] for model, system in owners.items()}
        families = sorted(self.curves["learning"].groupby("panel", sort=False), key=lambda pair: pair[0] != COMPARABLE)
        return {
            "cost": [
                charts.lines(f"{label} per post", cost, colours, "beam", label.lower())
                for label in ("FLOPs", "Activations")
                if len(cost)
            ],
            "vocabulary": [
                charts.lines(f"Mean vocabulary at {beam}", sizes, colours, "step", "vocabulary", log=True)
                for beam, sizes in self.curves["vocabulary"].groupby("panel", sort=False)
            ],
            "accuracy": [
                charts.lines(f"Top-{rank} accuracy", accuracy, colours, "step", f"top{rank}", charts.percent)
                for rank in (1, 5)
                if len(accuracy)
            ],
            "learning": [charts.losses(str(family), epochs, model_colours) for family, epochs in families],
        }

    def _fill(self, template: str, **values: object) -> str:
        environment = Environment(
            loader=PackageLoader("cueword.report"),
            autoescape=select_autoescape(),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        environment.filters.update(
            code=code_span, plain=markdown_text, thousands="{:,}".format, percent="{:.1%}".format
        )
        values |= {"headline": self.headline, "verdict": self.verdict, "human": human_evaluation(self.scores)}
        values["agreement"] = self.agreement
        return environment.get_template(template).render(
            vars(self) | (vars(self.workspace) if self.workspace else {}) | values
        )
