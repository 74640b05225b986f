"""Accepted runs: the commits of the results branch, and a copy of the newest one's models."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.resuming import PLANS
from cueword.flows.checkout import Checkout
from cueword.flows.inbox import INBOX
from cueword.flows.project import Project
from cueword.flows.steps import step
from cueword.workspace.repo import open_project

ACCEPTED = Path("data/accepted")
_STAMP = "commit.txt"
_RESULTS, _GROWING = ("dvc.lock", "reports"), (INBOX, str(PLANS))


@dataclass(frozen=True)
class Commits:
    source: str
    accepted: str | None
    baseline: str | None

    @property
    def references(self) -> dict[str, str]:
        """What the gate compares a run with, each commit once."""
        names = {commit: name for name, commit in [("baseline", self.baseline), ("accepted", self.accepted)] if commit}
        return {name: commit for commit, name in names.items()}


def find_commits(project: Project, source: str = "") -> Commits:
    branch, pinned = project.settings.results_branch, project.settings.baseline
    if folder := project.git("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}"):
        raise CuewordError(f"{branch} is checked out in {folder}, so refresh cannot move it: switch to another")
    if (project.root / ACCEPTED).exists() and not (project.root / ACCEPTED / _STAMP).is_file():
        raise CuewordError(f"refresh keeps accepted models in {ACCEPTED}, and did not make that folder: move it away")
    # A fresh clone has only the remote's copy of the branch.
    tips = project.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
    accepted = next(iter(tips.split()), None)
    if accepted and not pinned:  # each accepted run names its baseline, unless it is one
        pinned = project.git("log", "-1", "--format=%(trailers:key=Baseline,valueonly)", accepted).strip() or accepted
    baseline = project.commit_of(pinned, "flows.baseline") if pinned else None
    return Commits(source or project.commit_of(project.settings.source, "flows.source"), accepted, baseline)


def continue_from(checkout: Checkout, accepted: str) -> None:
    """The source's code, with the accepted run's data and lock: DVC then rebuilds only what differs."""
    for mode, paths in (("--no-overlay", _RESULTS), ("--overlay", _GROWING)):
        if held := checkout.git("ls-tree", "--name-only", accepted, "--", *paths).splitlines():
            checkout.git("restore", mode, "--staged", "--worktree", "--source", accepted, "--", *held)


def changes(checkout: Checkout, since: str) -> list[str]:
    """Stage the results and the pointers to data, and list those that differ from a commit's."""
    checkout.git("add", "--all", "--", *(path for path in (*_RESULTS, *_GROWING) if (checkout.root / path).exists()))
    changed = checkout.git("diff", "--cached", "--relative", "--no-renames", "--name-only", "-z", since)
    return [path for path in changed.split("\0") if path in _RESULTS or path.startswith(("reports/", f"{INBOX}/"))]


def commit(checkout: Checkout, commits: Commits, notes: Sequence[str], baseline: str | None) -> str:
    """Its parents are the last accepted run and the source, so the branch merges into the user's."""
    parents = [commits.accepted or commits.source]
    if checkout.git("rev-list", "-1", commits.source, f"^{parents[0]}"):
        parents.append(commits.source)
    message = [f"Accept a run of {commits.source[:7]}", *notes, *([f"Baseline: {baseline}"] if baseline else [])]
    return checkout.commit("refs/tags/candidate", parents, "refresh flow", "\n\n".join(message))


@step("publish")
def publish(checkout: Checkout, revision: str, is_new: bool) -> None:
    """The branch moves last: it never names data that the remote lacks, and a run that stops here is redone."""
    checkout.transfer("push")
    _deliver(checkout, revision)
    if is_new:
        checkout.hand_over(revision, f"refs/heads/{checkout.settings.results_branch}")


def _deliver(checkout: Checkout, revision: str) -> None:
    """Copy what dvc.yaml lists under `artifacts`. The old folder stays until the new one is whole."""
    with open_project(checkout.root) as repo:
        paths = [checkout.root / each.path for each in repo.artifacts.read().get("dvc.yaml", {}).values()]
    folder = checkout.user.root / ACCEPTED
    draft, old = folder.with_suffix(".partial"), folder.with_suffix(".old.partial")
    for stale in (draft, old):
        shutil.rmtree(stale, ignore_errors=True)
    draft.mkdir(parents=True)
    for path in paths:
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, draft / path.name)
    (draft / _STAMP).write_text(f"{revision}\n", encoding="utf-8")
    if folder.exists():
        folder.rename(old)
    draft.rename(folder)
    shutil.rmtree(old, ignore_errors=True)
