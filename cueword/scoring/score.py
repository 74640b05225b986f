"""Compares responses that were made anywhere. It needs no workspace, and trains no generator."""

import json
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cueword.core.errors import CuewordError
from cueword.core.registry import plugin_errors, use_plugins
from cueword.core.settings import Language
from cueword.corpus.language import NAMES
from cueword.evaluation.controls import control_names
from cueword.evaluation.metric import Metric
from cueword.evaluation.metrics.appropriateness import Appropriateness
from cueword.evaluation.outcome import evaluate, response_scores
from cueword.evaluation.ratings.agreement import agreement
from cueword.evaluation.reports import signature_file
from cueword.evaluation.runs import NO_BEAM, Run
from cueword.evaluation.scores import ScoreStore
from cueword.report.contents import Report
from cueword.report.page import to_page, to_summary
from cueword.report.posts import browsable
from cueword.report.results import Scores
from cueword.scoring.folder import REPORTS, SCORER, Folder, to_tsv
from cueword.scoring.inputs import Answers
from cueword.scoring.metrics import LEADING, make_scorer
from cueword.scoring.task import InputFiles, Task, read_task, say
from cueword.scoring.terminal import to_terminal
from cueword.text.segmenter import save_segmenter

File = str | PathLike[str]
Files = File | Sequence[File]


@dataclass(frozen=True)
class Result:
    """As the files of the same names. Printed, it is the table of `cueword score`."""

    metrics: dict[str, dict[str, float]]  # by system or control, then by metric
    significance: dict[str, Any] = field(repr=False)
    agreement: dict[str, Any] | None = field(repr=False)
    scores: dict[str, dict[str, list[float]]] = field(repr=False)  # by system and metric, each response's; NaN is none
    table: str = field(repr=False)

    def __str__(self) -> str:
        return self.table


def score(
    test: Files,
    systems: Mapping[str, File | Iterable[str]],
    *,
    out: File | None = None,
    train: Files = (),
    scorer: File | None = None,
    ratings: Files = (),
    metrics: Sequence[str] = (),
    baseline: str | None = None,
    language: Language | None = None,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    plugins: File | None = None,
) -> Result:
    """Each system is a file of responses to the posts of `test`, or a list of them. See docs/score.md."""
    if not isinstance(systems, Mapping):
        raise CuewordError('systems must be a dict, such as {"mine": "responses.txt"}')
    sources = {name: _source(name, given) for name, given in systems.items()}
    files = InputFiles(_paths(test), sources, _paths(train), _paths(ratings), None if scorer is None else Path(scorer))
    asked = [metrics] if isinstance(metrics, str) else metrics
    use_plugins(None if plugins is None else Path(plugins))
    try:
        with plugin_errors(), TemporaryDirectory(prefix="cueword-") as scratch:
            task = read_task(files, asked, baseline, language, settings or {}, Path(scratch))
            if folder := None if out is None else Folder(Path(out), files.all):
                tables = [f"scores/{name}.tsv" for name in (*systems, *control_names(systems).values())]
                folder.claim([*REPORTS, *tables, *([SCORER] if files.train else [])])
            return _carry_out(task, folder)
    finally:
        use_plugins(None)


def _carry_out(task: Task, folder: Folder | None) -> Result:
    evaluation, tests = task.evaluation, task.settings.significance
    metrics, training = _load_models(task, folder)
    store = ScoreStore(evaluation.data / "scores", evaluation, metrics.values(), training)
    outcome = evaluate(evaluation, metrics, store, tests)
    agreed = agreement(task.rated, metrics, store, tests) if task.rated else None
    lines = task.answers.lines | dict.fromkeys(outcome.controls, task.answers.lines[tests.baseline])
    answers = Answers(task.answers.test, store.controls.all.outputs, lines)
    each = _each_response(answers, metrics, store)

    scores = Scores(list(evaluation.outputs), outcome.described, outcome.values, outcome.tests, task.about, agreed)
    report = Report(scores)
    values, tested = _without_beams(outcome.values), outcome.tests | {"scores": _without_beams(outcome.tests["scores"])}
    if folder:
        signature = signature_file(outcome.described, outcome.controls, outcome.origins) | {"language": task.language}
        stored = {"metrics": values, "significance": tested, "signature": signature, "agreement": agreed}
        stored["about"] = task.about.stored()
        texts = {f"{name}.json": json.dumps(x, indent=2, ensure_ascii=False) + "\n" for name, x in stored.items() if x}
        texts |= {f"scores/{name}.tsv": _score_table(answers, name, own) for name, own in each.items()}
        page = to_page(report, browsable(evaluation, response_scores(store, metrics), scores))
        folder.write(texts | {"summary.md": to_summary(report), "index.html": page})
    return Result(values, tested, agreed, each, to_terminal(report))


def _load_models(task: Task, folder: Folder | None) -> tuple[dict[str, Metric], list[str]]:
    """The metrics, ready to measure, and the training responses. Downloads come first, since they may fail."""
    say(f"Scoring as {NAMES[task.language]}")
    for name, metric in task.metrics.items():
        if name != LEADING:
            metric.prepare()
    save_segmenter(task.settings.segment, Path(), task.evaluation.data / "segmenter", task.language)
    if LEADING not in task.metrics:
        return task.metrics, []
    say("Adapting the scorer" if task.training else "Loading the scorer")
    scorer, responses = make_scorer(task.language, task.settings, task.scorer, task.training)
    if folder and task.training:
        scorer.save(folder.own(SCORER))
    return task.metrics | {LEADING: Appropriateness(scorer)}, responses


def _without_beams(systems: Mapping[str, Any]) -> dict[str, Any]:
    return {name: beams[NO_BEAM] for name, beams in systems.items()}


def _each_response(answers: Answers, metrics: Mapping[str, Metric], store: ScoreStore) -> dict[str, dict[str, Any]]:
    found = {name: store.each(metric) for name, metric in metrics.items()}
    return {
        system: {name: runs[Run(system)][rows].tolist() for name, runs in found.items() if Run(system) in runs}
        for system, rows in answers.lines.items()
    }


def _score_table(answers: Answers, system: str, scores: Mapping[str, list[float]]) -> str:
    test, said, rows = answers.test, answers.outputs[Run(system)]["response"], answers.lines[system]
    ids, posts, responses = ([column[row] for row in rows] for column in (test.ids, test.posts, said))
    return to_tsv(["id", *scores, "post", "response"], zip(ids, *scores.values(), posts, responses, strict=True))


def _source(name: str, given: object) -> Path | list[str]:
    if isinstance(given, str | PathLike):
        return Path(given)
    if isinstance(given, Mapping | Set | bytes) or not isinstance(given, Iterable):
        raise CuewordError(f"{name} must be a file or a list of responses in order, not {type(given).__name__}")
    return list(given)


def _paths(given: Files) -> list[Path]:
    return [Path(given)] if isinstance(given, str | PathLike) else list(map(Path, given))
