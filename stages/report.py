"""Writes the report as a page, its summary as Markdown, and the numbers behind its figures as CSV."""

from pathlib import Path

from cueword.core.files import publishing_folder, read_json, write_text
from cueword.core.settings import load
from cueword.report import curves
from cueword.report.examples import first_cases
from cueword.report.page import Report, Workspace
from cueword.report.results import read_checks, read_results
from cueword.report.settings import ReportSettings
from cueword.scoring.terminal import agreement_tables
from cueword.workspace.lineup import read_lineup
from cueword.workspace.metrics import read_runs
from cueword.workspace.stage import stage

DATA = Path("data")
REPORTS = Path("reports")


def main() -> None:
    settings, lineup = load("report", ReportSettings), read_lineup()
    evaluation = read_runs()
    scores = read_results(REPORTS, evaluation.outputs)
    # A model takes the colour of the first system that uses it alone, if there is one.
    users = sorted(lineup.systems.items(), key=lambda each: len(each[1].models))
    owners = {model: system for system, entry in reversed(users) for model in entry.models}
    models = {
        name: {"method": model.method, **model.settings} for name, model in lineup.models.items() if name in owners
    }
    histories = {model: read_json(DATA / "weights" / model / "history.json") for model in models}
    cleaning, checks = read_json(DATA / "cleaning.json"), read_checks(DATA / "checks", [*lineup.systems, *models])
    report = Report.of(evaluation, scores, settings, Workspace(models, owners, histories, cleaning, checks))
    cases = first_cases(evaluation, settings.examples)
    page, summary = report.page(cases, read_json(DATA / "rated/faults.json")), report.summary()

    with publishing_folder(REPORTS / "plots") as plots:
        for name, table in report.curves.items():
            curves.write_csv(plots / f"{name}.csv", table)
    write_text(REPORTS / "summary.md", summary)
    write_text(REPORTS / "index.html", page)
    for table in agreement_tables(report):
        print(table, end="\n\n")
    print(f"Wrote {REPORTS / 'index.html'} and {REPORTS / 'summary.md'}")


if __name__ == "__main__":
    with stage():
        main()
