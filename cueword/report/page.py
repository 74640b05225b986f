"""Fills the templates: the whole report as HTML, and its numbers as Markdown."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from cueword.core.errors import CuewordError
from cueword.core.escaping import code_span
from cueword.evaluation.catalogue import METRICS, RATED
from cueword.report import charts
from cueword.report.curves import COMPARABLE, recall_change
from cueword.report.examples import Example
from cueword.report.human import human_evaluation
from cueword.report.palette import Look, looks
from cueword.report.run import Lineup, Scores
from cueword.report.scoreboard import SHARES, SIMILARITIES, tabulate
from cueword.report.settings import ReportSettings
from cueword.report.verdict import judge


@dataclass(frozen=True)
class Report:
    """Numbers and names, all of which may go into git. Only `page` is given text of the corpus."""

    settings: ReportSettings
    lineup: Lineup
    scores: Scores
    curves: dict[str, pd.DataFrame]
    cleaning: dict[str, Any]
    checks: dict[str, list[dict[str, Any]]]

    def summary(self) -> str:
        return self._fill("summary.md")

    def page(self, examples: list[Example], rating_faults: list[dict[str, Any]]) -> str:
        colours = looks(self.lineup.systems, self.scores.baseline)
        wording = ["bleu", *SHARES]
        others = [name for name in METRICS if name not in [*SIMILARITIES, *wording, *RATED]]
        return self._fill(
            "index.html",
            looks=colours,
            figures=self._figures(colours),
            recall=recall_change(self.curves["learning"]).to_dict("index"),
            similarity=tabulate(self.scores, self.lineup, SIMILARITIES),
            wording=tabulate(self.scores, self.lineup, wording),
            others=tabulate(self.scores, self.lineup, others),
            examples=examples,
            rating_faults=rating_faults,
        )

    def _figures(self, colours: dict[str, Look]) -> dict[str, list[charts.Panel]]:
        cost, accuracy = self.curves["cost"], self.curves["accuracy"]
        model_colours = {model: colours[self.lineup.owner(model)] for model in self.lineup.models}
        families = sorted(self.curves["learning"].groupby("panel", sort=False), key=lambda pair: pair[0] != COMPARABLE)
        return {
            "cost": [
                charts.lines("FLOPs per post", cost, colours, "beam", "flops"),
                charts.lines("Activations per post", cost, colours, "beam", "activations"),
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
        environment.globals.update(METRICS=METRICS, SHARES=SHARES)
        environment.filters.update(code=code_span, thousands="{:,}".format, percent="{:.1%}".format)
        headline = tabulate(self.scores, self.lineup, self.settings.headline)
        if missing := [name for name in self.settings.headline if name not in headline.metrics]:
            raise CuewordError(f"report.headline names {missing[0]}, which was not computed; choose another metric")
        verdict = judge(headline, self.scores.significance["posts"], self.scores.split, self.settings.min_posts)
        values |= {"headline": headline, "verdict": verdict, "human": human_evaluation(self.scores, self.lineup)}
        return environment.get_template(template).render(vars(self), **values)
