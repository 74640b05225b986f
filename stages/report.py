"""Writes the report as a page, its summary as Markdown, and the numbers behind its figures as CSV."""

from pathlib import Path

from cueword.core.files import publishing_folder, read_json, write_json, write_text
from cueword.core.settings import load
from cueword.core.tables import read_table
from cueword.corpus.fetch import file_name
from cueword.corpus.settings import CorpusSettings
from cueword.evaluation.runs import Evaluation
from cueword.report import curves
from cueword.report.about import About, notes_on
from cueword.report.contents import Report
from cueword.report.page import to_page, to_summary
from cueword.report.posts import browsable
from cueword.report.settings import ReportSettings
from cueword.report.stored import ABOUT, read_checks, read_scores
from cueword.scoring.terminal import agreement_tables
from cueword.systems.bundle import read_manifest
from cueword.systems.description import describe
from cueword.workspace.commit import commit_of
from cueword.workspace.lineup import read_lineup
from cueword.workspace.metrics import read_runs
from cueword.workspace.stage import stage

DATA = Path("data")
REPORTS = Path("reports")
SOURCES = ("params.yaml", "dvc.yaml", ".cueword-version", "data", "stages", "plugins", "cueword")


def main() -> None:
    settings, lineup, evaluation = load("report", ReportSettings), read_lineup(), read_runs()
    scores = read_scores(REPORTS, about(evaluation, settings), evaluation.outputs)
    used = {model for entry in lineup.systems.values() for model in entry.models}
    models = {name: {"method": each.method, **each.settings} for name, each in lineup.models.items() if name in used}
    histories = {model: read_json(DATA / "weights" / model / "history.json") for model in models}
    tables = {
        "cost": curves.cost(evaluation.measures),
        "accuracy": curves.accuracy(evaluation.measures, settings.steps),
        "vocabulary": curves.vocabulary(evaluation, settings.steps),
        "learning": curves.learning(histories, models),
    }
    report = Report(scores, tables, commit_of(Path(), SOURCES))
    posts = browsable(evaluation, read_table(DATA / "response_scores.parquet").to_pandas(), scores)
    checks = read_checks(DATA / "checks", [*lineup.systems, *models])
    page, summary = to_page(report, posts, read_json(DATA / "rated/faults.json"), checks), to_summary(report)

    with publishing_folder(REPORTS / "plots") as plots:
        for name, table in (tables | {"differences": curves.differences(report.headline)}).items():
            curves.write_csv(plots / f"{name}.csv", table)
    write_json(REPORTS / ABOUT, scores.about.stored())
    write_text(REPORTS / "summary.md", summary)
    write_text(REPORTS / "index.html", page)
    for table in agreement_tables(report):
        print(table, end="\n\n")
    print(report.verdict.answer.replace("`", ""))
    print(f"Wrote {REPORTS / 'index.html'} and {REPORTS / 'summary.md'}")


def about(evaluation: Evaluation, settings: ReportSettings) -> About:
    corpus = load("corpus", CorpusSettings)
    files = [*map(file_name, (*corpus.files, *corpus.train, *corpus.valid, *corpus.test))]  # a URL may hold a key
    systems = {name: describe(read_manifest(DATA / "models" / name)) for name in evaluation.systems}
    name = f"corpus {', '.join(files)}" if files else "the starter corpus"
    return About(settings, name, systems, [*notes_on(evaluation)], read_json(DATA / "cleaning.json"))


if __name__ == "__main__":
    with stage():
        main()
