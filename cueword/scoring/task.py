"""All that `cueword score` is asked to do, read and checked. No model is loaded yet."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError, note, suggestion
from cueword.core.settings import Language, validate
from cueword.corpus.given_posts import GivenPosts, read_posts
from cueword.corpus.language import NAMES, Sample
from cueword.evaluation.appropriateness.settings import read_description
from cueword.evaluation.metric import Metric
from cueword.evaluation.ratings.faults import describe
from cueword.evaluation.ratings.imported import read_ratings
from cueword.evaluation.ratings.matching import Matched, match_ratings
from cueword.evaluation.runs import Evaluation
from cueword.evaluation.standing import POSTS_TO_LEAD_CLEARLY
from cueword.report.about import About, notes_on
from cueword.scoring.inputs import Answers, Training, check_names, in_rows, read_systems, sample_of
from cueword.scoring.metrics import LEADING, choose_metrics, with_headline
from cueword.scoring.settings import ScoreSettings
from cueword.text.segmenter import SegmentSettings


@dataclass(frozen=True)
class InputFiles:
    test: list[Path]
    systems: dict[str, Path | list[str]]  # a file, or the responses themselves
    train: list[Path]
    ratings: list[Path]
    scorer: Path | None

    @property
    def all(self) -> list[Path]:
        given = [*self.test, *self.systems.values(), *self.train, *self.ratings, self.scorer]
        return [each for each in given if isinstance(each, Path)]


@dataclass(frozen=True)
class Task:
    answers: Answers
    evaluation: Evaluation
    language: Language
    metrics: dict[str, Metric]
    settings: ScoreSettings
    training: Training | None
    scorer: Path | None
    rated: Matched | None
    about: About


def read_task(
    files: InputFiles,
    asked: Sequence[str],
    baseline: str | None,
    language: Language | None,
    given: Mapping[str, Mapping[str, Any]],
    scratch: Path,
) -> Task:
    check_names(list(files.systems))
    settings = _settings(given, baseline, list(files.systems))
    if not files.test:
        raise CuewordError("give a test file")
    if files.train and files.scorer:
        raise CuewordError("give --train to adapt a scorer, or --scorer to use one, and not both")
    posts = read_posts(files.test, settings.corpus)
    test = posts.held_out
    say(f"{posts.reading}; {len(test.ids):,} post{'s' * (len(test.ids) > 1)}")
    systems = read_systems(files.systems, posts)
    for name, found in systems.items():
        say(f"{name}: {found.describe()}")

    sample = sample_of([*test.posts, *test.all_references])
    language = _language(sample, language, files.scorer)
    metrics = choose_metrics(asked, settings, language, any(test.references))
    if (files.train or files.scorer) and LEADING not in metrics:
        raise CuewordError(f"--train and --scorer are for the metric {LEADING}, which was not asked for")
    settings = replace(settings, report=with_headline(settings.report, metrics, bool(asked)))
    if sample.unspaced_script and settings.segment == SegmentSettings():
        settings = replace(settings, segment=SegmentSettings("characters"))
    training = Training.checked(files.train, test, language, settings.corpus) if files.train else None

    answers = in_rows(test, systems)
    evaluation = Evaluation(scratch, "test", answers.test, answers.outputs, runtime=settings.runtime)
    rated = _ratings(files.ratings, settings, evaluation, posts) if files.ratings else None
    lines = {name: f"From the file {each.name}." for name, each in files.systems.items() if isinstance(each, Path)}
    about = About(settings.report, ", ".join(path.name for path in files.test), lines, [*notes_on(evaluation)])
    for each in about.notes:
        note(each)
    return Task(answers, evaluation, language, metrics, settings, training, files.scorer, rated, about)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _settings(given: Mapping[str, Mapping[str, Any]], baseline: str | None, names: list[str]) -> ScoreSettings:
    """The baseline is the first system, unless another is named."""
    tests = {"baseline": names[0], **given.get("significance", {})} | ({"baseline": baseline} if baseline else {})
    report = {"min_posts": POSTS_TO_LEAD_CLEARLY, **given.get("report", {})}  # enough to check the metrics on
    settings = ScoreSettings.of({**given, "significance": tests, "report": report})
    if (baseline := settings.significance.baseline) not in names:
        raise CuewordError(f"the baseline {baseline} is not among the systems{suggestion(baseline, names)}")
    return settings


def _language(sample: Sample, named: Language | None, saved: Path | None) -> Language:
    """A saved scorer settles only what the text leaves in doubt."""
    language: Language = validate(named or sample.language, Language, "language")  # type: ignore[arg-type]
    own = read_description(saved).language if saved else language
    if own != language and (named or "zh" in (own, language)):
        raise CuewordError(f"the scorer in {saved} is for {NAMES[own]} text, and this is {NAMES[language]}")
    return own


def _ratings(tables: Sequence[Path], settings: ScoreSettings, evaluation: Evaluation, posts: GivenPosts) -> Matched:
    rows = read_ratings(tables, settings.ratings.columns)
    rated = match_ratings(rows, evaluation, posts.ids_for(row.post_id or "" for row in rows))
    if not rated.ratings:
        raise CuewordError("\n  ".join(["no rating is of a scored response:", *map(describe, rated.faults)]))
    for fault in rated.faults:
        note(describe(fault))
    return rated
