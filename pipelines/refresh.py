"""The flow that people schedule: build what is new in a private checkout, and keep it if it passes the gate."""

import json
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import PurePosixPath

from prefect import flow, get_run_logger
from prefect.states import Completed, State
from pydantic import PositiveInt

from pipelines import artifacts, inbox, results
from pipelines.building import build_checkout
from pipelines.checkout import Checkout
from pipelines.gate import Rejected, apply_gate
from pipelines.project import Project
from pipelines.results import Commits
from pipelines.steps import UP_TO_DATE, retrying, step


@flow
def refresh(jobs: PositiveInt | None = None, drop: list[str] | None = None, accept: bool = False) -> State:
    """Build new data and new commits, and record the result on the results branch if it passes the gate.

    Args:
        jobs: Stages that run at once. By default, flows.jobs of params.yaml.
        drop: Accepted files or folders of data/extra to stop training on.
        accept: Skip the gate, and make this run the baseline.
    """
    project = Project.here()
    with project.alone("refresh"):
        files, commits = inbox.listing(project), results.find_commits(project)
        verdict = _LastVerdict(project, files)
        if not (drop or accept) and verdict.stands(commits):
            return Completed(name=UP_TO_DATE, message="Nothing is new.")
        _warn_of_uncommitted(project)
        checkout, jobs, before = Checkout(project, "refresh"), jobs or project.settings.jobs, commits
        if not (commits.references or accept):
            get_run_logger().info("No run is accepted yet: building the commit alone, to judge new data against")
            commits = _attempt(checkout, commits, jobs, files=[], drop=[], accept=False)
        if files or drop or commits == before:
            try:
                commits = _attempt(checkout, commits, jobs, list(files), drop or [], accept)
            except Rejected as rejection:
                if not drop:  # which would not be tried again unasked
                    verdict.record(commits, str(rejection))
                raise
        verdict.record(commits, rejection=None)
    if commits == before:
        return Completed(name=UP_TO_DATE, message="Nothing that is new changes the results.")
    return Completed(name="Accepted", message=f"{project.settings.results_branch} is at {commits.accepted:.7}.")


def _attempt(
    checkout: Checkout, commits: Commits, jobs: int, files: Sequence[str], drop: Sequence[str], accept: bool
) -> Commits:
    """Returns the commits as they stand afterwards."""
    project = checkout.user
    _check_out(checkout, commits, drop)
    if files:
        inbox.version(checkout, files)
    inbox.require_visible(checkout)
    build_checkout.with_options(flow_run_name="new data" if files else f"commit {commits.source[:7]}")(
        str(checkout.root), jobs, vars(project.settings)
    )
    changed = results.changes(checkout, since=commits.accepted or commits.source)
    if commits.accepted and not (changed or accept):
        _publish(checkout, commits.accepted, is_new=False)  # a remote may be new, or the branch rolled back
        return commits
    data = [PurePosixPath(path).stem for path in changed if path.startswith(inbox.INBOX) and path.endswith(".dvc")]
    notes = [f"Changed in {inbox.INBOX}: {', '.join(data) or 'nothing'}."]
    if commits.references and not accept:
        try:
            apply_gate(checkout, list(commits.references))
        except Rejected as reasons:
            remedy = "Nothing was replaced. Take back the change, or overrule the gate with `refresh --accept`."
            raise Rejected("\n".join(["the gate rejected this run", str(reasons), *notes, remedy])) from None
    notes.append("It passed the gate." if commits.references and not accept else "It was not gated.")
    made = results.commit(checkout, commits, notes, baseline=None if accept else commits.baseline)
    _publish(checkout, made, is_new=True)
    place = f"Commit {made[:7]} of {project.settings.results_branch}. Its models are in {results.ACCEPTED}."
    artifacts.publish("accepted", "Where the accepted run is.", *map(artifacts.plain, [place, *notes]))
    return results.find_commits(project)


@step("check out")
def _check_out(checkout: Checkout, commits: Commits, drop: Sequence[str]) -> None:
    checkout.reset(commits.source, commits.references)
    if commits.accepted:
        results.continue_from(checkout, commits.accepted)
    inbox.drop(checkout, drop)
    checkout.restore_data()


@step("publish")
def _publish(checkout: Checkout, revision: str, is_new: bool) -> None:
    """The branch moves last: it never names data that the remote lacks, and a run that stops here is redone."""
    if checkout.user.remote:
        step("dvc push", **retrying(checkout.user.settings))(checkout.dvc)("push")
    results.deliver(checkout, revision)
    if is_new:
        checkout.hand_over(revision, f"refs/heads/{checkout.user.settings.results_branch}")


def _warn_of_uncommitted(project: Project) -> None:
    if project.git("status", "--porcelain", "--", ".", f":!{inbox.INBOX}", ":!dvc.lock", ":!reports"):
        get_run_logger().warning("Uncommitted changes are left out: this builds %s", project.settings.source)


class _LastVerdict:
    """Saves building and judging the same inputs again. Losing it costs only that time."""

    def __init__(self, project: Project, files: object) -> None:
        self._file, self._inputs = project.scratch / "refresh.json", [files, project.remote]

    def stands(self, commits: Commits) -> bool:
        """Raises again if the verdict was a rejection, so that a schedule keeps failing until it is mended."""
        last = json.loads(self._file.read_bytes()) if self._file.exists() else {}
        if last.get("inputs") != self._key(commits):
            return False
        if last["rejection"]:
            raise Rejected(f"nothing has changed since {last['rejection']}")
        return True

    def record(self, commits: Commits, rejection: str | None) -> None:
        draft = self._file.with_suffix(".partial")
        draft.write_text(json.dumps({"inputs": self._key(commits), "rejection": rejection}), encoding="utf-8")
        draft.replace(self._file)

    def _key(self, commits: Commits) -> str:
        return json.dumps([*astuple(commits), *self._inputs])
