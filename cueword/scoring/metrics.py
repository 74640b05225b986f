"""The metrics of `cueword score`: those that need only text, made from its settings instead of params.yaml."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cueword.core.errors import CuewordError, suggestion
from cueword.core.registry import is_plugin
from cueword.core.settings import Language
from cueword.corpus.dialogue import Example
from cueword.evaluation.bert_model import filled_in
from cueword.evaluation.loading import by_name, load_metrics
from cueword.evaluation.metric import Metric
from cueword.evaluation.metrics import METRICS
from cueword.evaluation.metrics.bertscore import BertScore
from cueword.evaluation.metrics.bleu import Bleu
from cueword.evaluation.metrics.judge import Judge
from cueword.report.settings import ReportSettings
from cueword.scoring.inputs import Training
from cueword.scoring.settings import ScoreSettings

if TYPE_CHECKING:
    from cueword.evaluation.appropriateness.scorer import Scorer

LEADING = "appropriateness"
_SURFACE = ("distinct_1", "distinct_2", "top10_share", "echo_rate", "mean_length")
ENTRIES = (LEADING, "judge", "bertscore", "bleu", "chrf", *_SURFACE)


def choose_metrics(
    asked: Sequence[str], settings: ScoreSettings, language: Language, references: bool
) -> dict[str, Metric]:
    """With none asked for, all that the test set allows. Nothing is loaded yet, so the scorer is still to be given."""

    def family(entry: str) -> Sequence[Metric]:
        if entry not in ENTRIES and not is_plugin(entry):
            why = "needs a workspace" if entry in METRICS.built_in else f"is unknown{suggestion(entry, ENTRIES)}"
            raise CuewordError(f"the metric {entry} {why}. Choose from {', '.join(ENTRIES)}, or plugins.FILE:CLASS")
        match entry:
            case "bertscore":
                bert = filled_in(settings.bertscore, language)
                found: Sequence[Metric] = [BertScore(bert, layer) for layer in bert.layers]
            case "bleu":
                found = [Bleu(settings.bleu.lowercase)]
            case "judge":
                if not (found := Judge.of(settings.judge)) and "judge" in asked:
                    raise CuewordError("the metric judge needs --judge-url and --judge-model")
            case _:
                found = load_metrics(entry)
        if references or is_plugin(entry) or not any(metric.reads_references for metric in found):
            return found
        if asked:
            raise CuewordError(f"the metric {entry} needs references, and the test file has posts alone")
        return []

    return by_name(dict.fromkeys([*asked, "judge"] if asked else ENTRIES), family)


def with_headline(settings: ReportSettings, metrics: dict[str, Metric], asked: bool) -> ReportSettings:
    """Unless the user names a headline, it is the usual one as far as it goes, or the metrics that were asked for."""
    if settings.headline != ReportSettings.headline:
        if missing := [name for name in settings.headline if name not in metrics]:
            raise CuewordError(f"report.headline: {missing[0]} is not among the metrics: {', '.join(metrics)}")
        return settings
    layers = [name for name, metric in metrics.items() if isinstance(metric, BertScore)]
    kin = {*layers[1:], "judge_sensibleness", "judge_specificity"}
    usual = {*settings.headline, *layers, "judge_ssa"}
    ranking = [name for name, metric in metrics.items() if metric.tested and metric.better != "neither"]
    headline = [name for name in ranking if name not in kin and (asked or name in usual)]
    return replace(settings, headline=tuple(headline or metrics))


def make_scorer(
    language: Language, settings: ScoreSettings, saved: Path | None, training: Training | None
) -> tuple[Scorer, list[str]]:
    """With the training responses, which the controls draw on, so that the file is read once."""
    from cueword.evaluation.appropriateness.adaptation import adapt  # which imports torch
    from cueword.evaluation.appropriateness.scorer import Scorer, pretrained

    responses: list[str] = []

    def examples(training: Training) -> Iterator[Example]:
        for example in training.examples():
            responses.append(example.response)
            yield example

    if training:
        scorer = adapt(unread := examples(training), language, settings.appropriateness, settings.runtime)
        deque(unread, maxlen=0)  # with `pairs: 0` the scorer reads none
        return scorer, responses
    if saved:
        return Scorer.load(saved, settings.appropriateness), []
    return pretrained(language, settings.appropriateness, settings.runtime), []
