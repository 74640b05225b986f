"""`cueword diff`: reads two revisions, compares them, and prints the result."""

import json
from contextlib import closing
from pathlib import Path
from typing import Literal

import typer
from dvc.exceptions import DvcException
from dvc.repo import Repo

from cueword.core.errors import CuewordError
from cueword.core.settings import PARAMS, load
from cueword.core.tables import read_table
from cueword.corpus.held_out import read_held_out
from cueword.evaluation.comparison import compare, most_changed
from cueword.evaluation.gate import GateSettings
from cueword.evaluation.runs import Run
from cueword.evaluation.signature import Pseudonyms
from cueword.evaluation.significance import Result, SignificanceSettings
from cueword.report.diff import print_terminal, to_markdown
from cueword.workspace.revision import Revision


def print_diff(before: str, after: str, form: Literal["terminal", "md", "json"], responses: int) -> bool:
    """Returns whether the gate passed."""
    result = diff(before, after, responses)
    if form == "terminal":
        print_terminal(result)
    else:
        text = to_markdown(result) if form == "md" else json.dumps(result, indent=2, ensure_ascii=False, default=str)
        typer.echo(text.encode("utf-8"))  # as bytes, so that a redirected file is UTF-8 on any system
    return bool(result["gate"]["passed"])


def diff(before: str, after: str, responses: int) -> Result:
    """The workspace's params.yaml sets the tests and the gate, whichever revisions are compared."""
    try:
        with closing(Repo()) as repo:
            params = Path(repo.root_dir) / PARAMS
            settings, gate = load("significance", SignificanceSettings, params), load("gate", GateSettings, params)
            old, new = Revision(repo, before), Revision(repo, after)
            result = compare(old.snapshot, new.snapshot, settings, gate)
            return result | {"responses": _changed_responses(old, new, responses)}
    except DvcException as error:
        raise CuewordError(f"{error}; run this inside a project that has git and DVC") from None


def _changed_responses(old: Revision, new: Revision, count: int) -> list[Result] | None:
    """None when responses changed but this machine does not have them."""
    changes = most_changed(old.snapshot, new.snapshot, count)
    if not changes:
        return []
    split = new.snapshot.params.get("scored_split", "test")
    if not (path := new.data(f"data/pairs/{split}.parquet")):
        return None
    held_out = read_held_out(path.parent, path.stem)
    names = Pseudonyms(held_out)
    posts = {names.post(post): post for post in held_out.posts}

    def texts(side: Revision, run: Run, row: int) -> tuple[str | None, str | None]:
        """Looked up by pseudonym, so a file that is out of step with the scores shows nothing."""
        file = side.data(f"data/responses/{run}.parquet")
        said = read_table(file, ["response"])["response"].to_pylist() if file else []
        scores = side.snapshot.scores[run].loc[row]
        return posts.get(scores["post"]), {names.response(text): text for text in said}.get(scores["response"])

    for change in changes:
        run, row = Run(change["system"], change["beam"]), change.pop("row")
        (change["post"], change["before"]), (_, change["after"]) = texts(old, run, row), texts(new, run, row)
    return [change for change in changes if None not in (change["post"], change["before"], change["after"])] or None
