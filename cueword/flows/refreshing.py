"""One refresh: what is new, the attempts to build and accept it, and the verdict that is kept for the next."""

from collections.abc import Sequence
from dataclasses import astuple

from prefect import get_run_logger

from cueword.core.files import fingerprint, read_json, write_json
from cueword.flows import artifacts, inbox, results
from cueword.flows.building import build_apart
from cueword.flows.checkout import Checkout, untracked_inputs
from cueword.flows.environment import installed_code
from cueword.flows.gate import Rejected, Undecided, apply_gate
from cueword.flows.project import Project
from cueword.flows.steps import step


class Refresh:
    def __init__(self, project: Project, jobs: int | None) -> None:
        self.project, self.jobs, self.checkout = project, jobs, Checkout(project, "refresh")
        self.files, self.commits = inbox.listing(project), results.find_commits(project)
        self._inputs = [self.files, project.remote, installed_code()]
        self._verdict = project.scratch / "refresh.json"  # losing it costs only the time to build and judge again

    def is_judged(self) -> bool:
        """Raises again if the gate stopped the same inputs, so that a schedule keeps failing until that is mended."""
        last = read_json(self._verdict) if self._verdict.exists() else {}
        if last.get("inputs") != self._key():
            return False
        if last["rejection"]:
            raise (Undecided if last["undecided"] else Rejected)(f"nothing has changed since {last['rejection']}")
        return True

    def warn_of_uncommitted(self) -> None:
        if self.project.git("status", "--porcelain", "--", ".", f":!{inbox.INBOX}", ":!dvc.lock", ":!reports"):
            get_run_logger().warning("Uncommitted changes are left out: this builds %s", self.project.settings.source)
        if loose := [str(file) for file in untracked_inputs(self.project) if not file.is_relative_to(inbox.INBOX)]:
            get_run_logger().warning("Left out until you `dvc add` them and commit: %s", ", ".join(loose))

    def attempt(self, with_files: bool, drop: Sequence[str] = (), accept: bool = False) -> None:
        """Build, judge and publish. It raises `Rejected` unless the gate passes, or is skipped."""
        files = list(self.files) if with_files else []
        step("check out")(self._check_out)(drop)
        if files:
            inbox.version(self.checkout, files)
        inbox.require_visible(self.checkout)
        build_apart(self.checkout, "new data" if files else f"commit {self.commits.source[:7]}", self.jobs)
        try:
            self._accept(accept)
        except Rejected as rejection:
            if not drop:  # which would not be tried again unasked
                self._record(rejection)
            raise
        if files == list(self.files):
            self._record(None)

    def _check_out(self, drop: Sequence[str]) -> None:
        self.checkout.reset(self.commits.source, self.commits.references)
        self.checkout.require_pinned_version()
        if self.commits.accepted:
            results.continue_from(self.checkout, self.commits.accepted)
        inbox.drop(self.checkout, drop)
        self.checkout.restore_data()

    def _accept(self, overrule: bool) -> None:
        checkout, commits = self.checkout, self.commits
        changed = results.changes(checkout, since=commits.accepted or commits.source)
        if commits.accepted and not (changed or overrule):
            results.publish(checkout, commits.accepted, is_new=False)  # a remote may be new, or the branch rolled back
            return
        gated = commits.references and not overrule
        notes = [inbox.describe(changed), "It passed the gate." if gated else "It was not gated."]
        made = results.commit(checkout, commits, notes, baseline=None if overrule else commits.baseline)
        if gated:
            apply_gate(checkout, made, list(commits.references), notes[0])
        results.publish(checkout, made, is_new=True)
        place = f"Commit {made[:7]} of {checkout.settings.results_branch}. Its models are in {results.ACCEPTED}."
        artifacts.publish("accepted", "Where the accepted run is.", *map(artifacts.plain, [place, *notes]))
        self.commits = results.find_commits(self.project, commits.source)

    def _record(self, rejection: Rejected | None) -> None:
        verdict = {"rejection": rejection and str(rejection), "undecided": isinstance(rejection, Undecided)}
        write_json(self._verdict, {"inputs": self._key(), **verdict})

    def _key(self) -> str:
        return fingerprint(astuple(self.commits), self._inputs)
