"""Writes the report as a page, its summary as Markdown, and the numbers behind its figures as CSV."""

from pathlib import Path

from cueword.core.files import publishing_folder, read_json, write_text
from cueword.core.settings import load, read_params
from cueword.core.tables import split_file
from cueword.report import curves
from cueword.report.examples import first_examples
from cueword.report.page import Report
from cueword.report.run import Lineup, read_checks, read_scores
from cueword.report.scoreboard import tabulate
from cueword.report.settings import ReportSettings
from cueword.workspace.stage import stage

DATA = Path("data")
REPORTS = Path("reports")


def main() -> None:
    settings = load("report", ReportSettings)
    lineup = Lineup.of(params := read_params())
    scores = read_scores(REPORTS, lineup)
    measures = {system: read_json(DATA / "responses" / system / "measures.json") for system in lineup.systems}
    histories = {model: read_json(DATA / "weights" / model / "history.json") for model in lineup.models}
    tables = {
        "differences": curves.differences(tabulate(scores, lineup, settings.headline)),
        "cost": curves.cost(measures),
        "accuracy": curves.accuracy(measures, settings.steps),
        "vocabulary": curves.vocabulary(DATA / "responses", lineup, settings.steps),
        "learning": curves.learning(histories, lineup),
    }
    cleaning, checks = read_json(DATA / "cleaning.json"), read_checks(DATA / "checks", lineup)
    report = Report(settings, lineup, scores, tables, cleaning, checks)
    pairs = split_file(DATA / "pairs", params["scored_split"])
    examples = first_examples(pairs, DATA / "responses", lineup, settings.examples)
    page, summary = report.page(examples, read_json(DATA / "rated/faults.json")), report.summary()

    with publishing_folder(REPORTS / "plots") as plots:
        for name, table in tables.items():
            curves.write_csv(plots / f"{name}.csv", table)
    write_text(REPORTS / "summary.md", summary)
    write_text(REPORTS / "index.html", page)
    print(f"Wrote {REPORTS / 'index.html'} and {REPORTS / 'summary.md'}")


if __name__ == "__main__":
    with stage():
        main()
