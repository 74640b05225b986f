"""Compares responses that were made anywhere. It needs no workspace, and trains no generator."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cueword.core.errors import CuewordError, note, suggestion
from cueword.core.settings import Language, validate
from cueword.corpus.given_posts import read_posts
from cueword.corpus.language import NAMES, Sample
from cueword.evaluation.appropriateness.settings import read_description
from cueword.evaluation.metric import Metric
from cueword.evaluation.metrics.appropriateness import Appropriateness
from cueword.evaluation.outcome import evaluate
from cueword.evaluation.plugins import plugin_errors
from cueword.evaluation.ratings.agreement import agreement
from cueword.evaluation.ratings.faults import describe
from cueword.evaluation.ratings.imported import read_ratings
from cueword.evaluation.ratings.matching import Matched, match_ratings
from cueword.evaluation.reports import signature_file
from cueword.evaluation.runs import NO_BEAM, Evaluation, Run
from cueword.evaluation.scores import ScoreStore
from cueword.report.examples import first_cases
from cueword.report.page import Report
from cueword.report.results import Scores
from cueword.scoring.folder import REPORTS, SCORER, Folder, to_tsv
from cueword.scoring.inputs import Answers, Training, check_names, in_rows, note_doubts, read_systems, sample_of
from cueword.scoring.metrics import LEADING, choose_metrics, make_scorer, with_headline
from cueword.scoring.settings import ScoreSettings
from cueword.scoring.terminal import to_terminal
from cueword.text.segmenter import SegmentSettings, save_segmenter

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
) -> Result:
    """Each system is a file of responses to the posts of `test`, or a list of them. See docs/score.md."""
    if not isinstance(systems, Mapping):
        raise CuewordError('systems must be a dict, such as {"mine": "responses.txt"}')
    check_names(list(systems))
    chosen, asked = (
        _settings(settings or {}, baseline, list(systems)),
        [metrics] if isinstance(metrics, str) else metrics,
    )
    sources = {name: Path(each) if isinstance(each, str | PathLike) else list(each) for name, each in systems.items()}
    tests, trains, tables, saved = _paths(test), _paths(train), _paths(ratings), _paths(scorer or ())
    if not tests or (trains and saved):
        raise CuewordError("give --train to adapt a scorer, or --scorer to use one" if tests else "give a test file")

    posts = read_posts(tests, chosen.corpus)
    _say(f"{posts.reading}; {len(posts.held_out.ids):,} posts")
    given = read_systems(sources, posts)
    for name, found in given.items():
        _say(f"{name}: {found.describe()}")
    note_doubts(test_set := posts.held_out, given)
    sample = sample_of(
        text for row in zip(test_set.posts, test_set.references, strict=True) for text in (row[0], *row[1])
    )
    language = _language(sample, language, saved)
    used = choose_metrics(asked, chosen, language, any(test_set.references))
    shown = with_headline(chosen.report, used, bool(asked))
    if (trains or saved) and LEADING not in used:
        raise CuewordError(f"--train and --scorer are for the metric {LEADING}, which was not asked for")
    training = Training.checked(trains, test_set, language, chosen.corpus) if trains else None
    answers = in_rows(test_set, given)

    with TemporaryDirectory(prefix="cueword-") as scratch, plugin_errors():
        evaluation = Evaluation(Path(scratch), "test", answers.test, answers.outputs, runtime=chosen.runtime)
        ids = {name: test_set.ids[place] for name, place in posts.places.items()} or {
            each: each for each in test_set.ids
        }
        rated = _ratings(tables, chosen, evaluation, ids)
        files = [each for each in sources.values() if isinstance(each, Path)]
        if folder := None if out is None else Folder(Path(out), [*tests, *trains, *tables, *saved, *files]):
            folder.claim([*REPORTS, *(f"scores/{name}.tsv" for name in systems), *([SCORER] if trains else [])])

        _say(f"Scoring as {NAMES[language]}")
        for metric in used.values():
            if not isinstance(metric, Appropriateness):
                metric.prepare()
        cutting = SegmentSettings("characters") if sample.unspaced_script else SegmentSettings()
        cutting = cutting if chosen.segment == SegmentSettings() else chosen.segment
        save_segmenter(cutting, Path(), evaluation.data / "segmenter", language)
        pool: list[str] = []
        if LEADING in used:
            _say("Adapting the scorer" if training else "Loading the scorer")
            used[LEADING] = Appropriateness(
                made := make_scorer(language, chosen, next(iter(saved), None), training, pool)
            )
            if folder and training:
                made.save(folder.own(SCORER))
        store = ScoreStore(evaluation.data / "scores", evaluation, used.values(), pool)
        outcome = evaluate(evaluation, used, store, chosen.significance)
        agreed = agreement(rated, used, store, chosen.significance) if tables else None
        each = _each_response(answers, used, store)

    scores = Scores(list(answers.outputs), outcome.described, outcome.values, outcome.tests, agreement=agreed)
    report = Report.of(evaluation, scores, shown)
    values = {name: beams[NO_BEAM] for name, beams in outcome.values.items()}
    tested = outcome.tests | {"scores": {name: beams[NO_BEAM] for name, beams in outcome.tests["scores"].items()}}
    if folder:
        signature = signature_file(outcome.described, outcome.controls, outcome.origins) | {"language": language}
        stored = {"metrics": values, "significance": tested, "signature": signature, "agreement": agreed}
        texts = {f"{name}.json": json.dumps(x, indent=2, ensure_ascii=False) + "\n" for name, x in stored.items() if x}
        texts |= {f"scores/{name}.tsv": _score_table(answers, name, own) for name, own in each.items()}
        page = report.page(first_cases(evaluation, shown.examples), [])
        folder.write(texts | {"summary.md": report.summary(), "index.html": page})
    return Result(values, tested, agreed, each, to_terminal(report))


def _settings(given: Mapping[str, Mapping[str, Any]], baseline: str | None, names: list[str]) -> ScoreSettings:
    """The baseline is the first system, unless another is named."""
    tests = {"baseline": names[0], **given.get("significance", {})} | ({"baseline": baseline} if baseline else {})
    settings = ScoreSettings.of({**given, "significance": tests})
    if (baseline := settings.significance.baseline) not in names:
        raise CuewordError(f"the baseline {baseline} is not among the systems{suggestion(baseline, names)}")
    return settings


def _language(sample: Sample, named: Language | None, saved: Sequence[Path]) -> Language:
    """A saved scorer settles only what the text leaves in doubt."""
    language: Language = validate(named or sample.language, Language, "language")  # type: ignore[arg-type]
    for folder in saved:
        own = read_description(folder).language
        if own != language and (named or "zh" in (own, language)):
            raise CuewordError(f"the scorer in {folder} is for {NAMES[own]} text, and this is {NAMES[language]}")
        return own
    return language


def _ratings(tables: Sequence[Path], settings: ScoreSettings, evaluation: Evaluation, ids: dict[str, str]) -> Matched:
    rated = match_ratings(read_ratings(tables, settings.ratings.columns), evaluation, ids)
    if tables and not rated.ratings:
        raise CuewordError("\n  ".join(["no rating is of a scored response:", *map(describe, rated.faults)]))
    for fault in rated.faults:
        note(describe(fault))
    return rated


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


def _paths(given: Files) -> list[Path]:
    return [Path(given)] if isinstance(given, str | PathLike) else list(map(Path, given))


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
