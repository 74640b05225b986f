"""A report's verdict, tables and figures. They are numbers and names, so all of it may go into git."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from cueword.core.errors import CuewordError
from cueword.evaluation.metric import HUMAN
from cueword.report.about import data_tables
from cueword.report.agreement import Question, questions
from cueword.report.comparisons import difference_table, score_table
from cueword.report.controls import check_table
from cueword.report.curves import recall_table
from cueword.report.formats import to_csv, to_latex, to_markdown
from cueword.report.human import Human, human_evaluation
from cueword.report.palette import Look, looks
from cueword.report.ranking import Ranking, rank, ranking_table
from cueword.report.results import Scores
from cueword.report.scoreboard import Scoreboard, tabulate
from cueword.report.table import Table
from cueword.report.verdict import Verdict, judge

if TYPE_CHECKING:
    from cueword.report.charts import Chart


@dataclass(frozen=True)
class Report:
    scores: Scores
    curves: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # `cueword score` has none
    commit: str = ""

    @cached_property
    def headline(self) -> Scoreboard:
        names = self.scores.settings.headline
        headline = tabulate(self.scores, names)
        if missing := [name for name in names if name not in headline.metrics]:
            raise CuewordError(f"report.headline names {missing[0]}, which no system has; choose another metric")
        return headline

    @cached_property
    def ranking(self) -> Ranking:
        return rank(self.headline, self.scores)

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.headline, self.ranking, self.scores)

    @cached_property
    def human(self) -> Human | None:
        return human_evaluation(self.scores)

    @cached_property
    def agreement(self) -> list[Question]:
        return questions(self.scores)

    @cached_property
    def looks(self) -> dict[str, Look]:
        """A model has that of the system with its name, if there is one."""
        models = self.curves["learning"]["model"] if self.curves else []
        return looks([*self.scores.systems, *models], self.scores.baseline)

    @cached_property
    def groups(self) -> dict[str, tuple[str, Scoreboard]]:
        """The metrics that the headline does not cover, with their title, by the name of their tables."""
        groups: dict[str, tuple[str, Scoreboard]] = {}
        for title, names in self.scores.groups.items():
            if title != HUMAN and (board := tabulate(self.scores, names)).metrics.keys() - self.headline.metrics.keys():
                name = "scores_" + "".join(re.findall("[a-z0-9]+", title.lower())[:1])
                groups[name + str(len(groups)) * (name in groups or name == "scores_")] = title, board
        return groups

    @cached_property
    def tables(self) -> dict[str, Table]:
        return {table.name: table for table in self._tables() if table and table.rows}

    def _tables(self) -> Iterator[Table | None]:
        scores = self.scores
        yield ranking_table(self.ranking, scores)
        yield score_table("scores", "Headline scores", self.headline, scores)
        yield difference_table("differences", "Differences from the baseline", self.headline, scores)
        yield check_table(scores)
        for name, (title, board) in self.groups.items():
            table = score_table(name, title, board, scores)
            counted = f" Cost is the mean of {self.cost_sample}." * bool("flops" in board.metrics and self.cost_sample)
            yield replace(table, caption=table.caption + counted)
            yield difference_table(f"{name}_differences", f"{title}: differences from the baseline", board, scores)
        if self.human:
            yield from (self.human.table, self.human.differences)
        for question in self.agreement:
            yield from (question.correlations, question.means)
        if self.curves:
            yield recall_table(self.curves["learning"])
        if scores.about.cleaning:
            yield from data_tables(scores.about.cleaning)

    @cached_property
    def figures(self) -> dict[str, list[Chart]]:
        """By the section of the page. Those of `tables` are drawn there as bars in their table."""
        from cueword.report import figures  # matplotlib takes a second, which a terminal is spared

        lines = {"ranking": "a person", "differences": "the baseline"}
        lines |= {question.correlations.name: "no agreement" for question in self.agreement}
        drawn = [table for name, table in self.tables.items() if name in lines and table.bars(0)]
        found = {"tables": [figures.intervals(each, self.looks, self.scores.level, lines[each.name]) for each in drawn]}
        if not self.curves:
            return found
        cost, colours = self.curves["cost"], self.looks
        sample = self.cost_sample and f" (mean of {self.cost_sample})"
        quality = figures.quality_and_cost(self.ranking, self.headline, self.scores, sample, colours)
        vocabulary = figures.vocabulary(self.curves["vocabulary"], colours)
        return found | {
            "cost": [*quality, *figures.cost(cost, sample, colours), *vocabulary],
            "accuracy": [*figures.accuracy(self.curves["accuracy"], colours)],
            "training": [*figures.learning(self.curves["learning"], colours)],
        }

    @property
    def cost_sample(self) -> str:
        """The posts on which operations were counted."""
        count = int(min(self.curves["cost"]["posts"], default=0)) if self.curves else 0
        return f"{count:,} post{'s' * (count > 1)}" if count else ""

    @property
    def facts(self) -> list[str]:
        """What was evaluated, and on what."""
        scores, about = self.scores, self.scores.about
        systems, seeds = len(scores.systems), scores.seeds
        facts = [
            f"{systems} system{'s' * (systems > 1)}",
            about.corpus,
            about.cleaning and f"{about.cleaning['splits']['train']['pairs']:,} training pairs",
            f"{scores.posts} (set {scores.signature['test_set']})",
            seeds and f"{' or '.join(map(str, seeds))} training seed{'s' * (seeds != [1])}",
        ]
        return [str(fact) for fact in facts if fact]

    @property
    def signature(self) -> str:
        """On one line, for a table that leaves the report."""
        parts = [f"{part}:{value}" for part, value in self.scores.signature.items() if isinstance(value, str)]
        parts = [self.scores.about.corpus, self.commit, *parts]
        return "; ".join(part for part in parts if part and part.isascii())  # one Chinese file name stops pdfLaTeX

    @cached_property
    def files(self) -> dict[str, bytes]:
        """All that can be taken out, by file name."""
        files: dict[str, bytes] = {}
        for name, table in self.tables.items():
            texts = to_csv(table), to_markdown(table, self.signature), to_latex(table, self.signature)
            files |= {f"{name}.{end}": text.encode() for end, text in zip(("csv", "md", "tex"), texts, strict=True)}
        for chart in (chart for charts in self.figures.values() for chart in charts):
            files |= {f"{chart.name}.{suffix}": content for suffix, content in chart.files.items()}
        return files
