"""`cueword export`: writes a stored report's tables and figures as files. It needs only what git holds."""

from dataclasses import replace
from pathlib import Path

from cueword.core.errors import CuewordError, note
from cueword.core.settings import PARAMS, read_params
from cueword.report.about import About
from cueword.report.contents import Report
from cueword.report.curves import read_csv
from cueword.report.results import Scores
from cueword.report.settings import ReportSettings
from cueword.report.stored import ABOUT, read_about, read_scores
from cueword.scoring.folder import Folder
from cueword.workspace.commit import commit_of

_NEEDED = ("metrics.json", "signature.json", "significance.json")
_CURVES = ("cost", "accuracy", "vocabulary", "learning")


def export(source: Path | None, out: Path) -> list[str]:
    """Gives the names of the files. `source` holds the report, or is a workspace."""
    root = source or Path()
    folder = root if (root / _NEEDED[0]).is_file() else root / "reports"
    if missing := [name for name in _NEEDED if not (folder / name).is_file()]:
        remedy = "Run `dvc repro` in a workspace, or give the --out folder of `cueword score`"
        raise CuewordError(f"there is no {folder / missing[0]}. {remedy}")
    try:
        files = _read(folder).files
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise CuewordError(f"the report in {folder} is damaged ({error!r}). Make it again") from None
    (target := Folder(out, [folder / "plots"], "export")).claim(files)
    target.write(files)
    return list(files)


def _read(folder: Path) -> Report:
    workspace = folder.resolve().parent
    if (folder / ABOUT).exists():
        scores = read_scores(folder, read_about(folder / ABOUT))
    else:
        scores = _with_settings(read_scores(folder, About()), workspace / PARAMS)
    if not (folder / "plots").is_dir():
        return Report(scores)
    curves = {name: read_csv(folder / "plots" / f"{name}.csv") for name in _CURVES}
    return Report(scores, curves, commit_of(workspace, [folder.resolve().name]))


def _with_settings(scores: Scores, params: Path) -> Scores:
    """A report of version 0.1 does not hold its settings."""
    if not scores.controls:
        note("this report is of cueword 0.1: it has no controls, and its tests do not cover the luck of training")
    given = read_params(params).get("report", {}) if params.is_file() else {}
    tested = [name for name in scores.at(scores.runs[0]) if scores.described[name].test]
    headline = [name for name in given.get("headline", ReportSettings.headline) if name in tested] or tested[:1]
    settings = ReportSettings(tuple(headline), given.get("min_posts", ReportSettings.min_posts))
    return replace(scores, about=About(settings))
