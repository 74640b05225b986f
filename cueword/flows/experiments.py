"""The runs of a sweep, each built in a private checkout and handed to the user's repository as a DVC experiment."""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import chdir
from pathlib import Path

from dvc.exceptions import DvcException
from dvc.utils.hydra import apply_overrides
from prefect import get_run_logger

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, fingerprint, remove, write_json, write_text
from cueword.core.resuming import PLANS
from cueword.core.settings import PARAMS
from cueword.flows.artifacts import Metrics, plain, read_metrics
from cueword.flows.building import build_apart
from cueword.flows.checkout import Checkout, copy_files, untracked_inputs
from cueword.flows.environment import installed_code
from cueword.flows.project import Project
from cueword.flows.steps import step
from cueword.workspace.pin import PIN

SWEEPS = Path("data/sweeps")  # out of git, or a sweep would change the workspace that the next one starts from

# Any other untracked file may be a corpus, which must stay out of git.
_NEW_FILES = ("*.dvc", "plugins/*.py", "stages/*.py", f"{PLANS}/*.json", str(PIN))


class Experiments:
    """All start from the workspace as it was when this was made, so the user can go on editing."""

    def __init__(self, project: Project) -> None:
        self.project, self.checkout = project, Checkout(project, "sweep")
        self.head = project.commit_of("HEAD", "an experiment needs a commit to start from")
        self.checkout.reset(self.head, {})
        self.tree, self.untracked = self._snapshot(), untracked_inputs(project)
        self.copies = project.scratch / "sweep-inputs"
        remove(self.copies)
        copy_files(self.untracked, project.root, self.copies)
        self._start = fingerprint(self.tree, checksums(self.copies), installed_code())
        self._commits: dict[str, str] = {}

    def check(self, overrides: Sequence[str]) -> None:
        """Refuse a key that params.yaml lacks."""
        _override(Path(shutil.copy(self.project.root / PARAMS, self.project.scratch / "trial.yaml")), overrides)

    def run(self, overrides: Sequence[str], jobs: int | None) -> dict[str, Metrics]:
        """By the experiment's name. The same code, files and values give the same, so a stopped sweep resumes."""
        title, name = " ".join(overrides), f"sweep-{fingerprint(self._start, overrides)[:8]}"
        ref = f"refs/exps/{self.head[:2]}/{self.head[2:]}/{name}"
        if self.project.git("for-each-ref", ref):
            get_run_logger().info("%s has already run, as %s", title, name)
        else:
            step(f"check out {name}")(self._check_out)(overrides)
            build_apart(self.checkout, title, jobs)
            step(f"save {name}")(self._save)(title, ref)
        self._commits[name] = self.project.commit_of(ref, name)
        return {name: read_metrics(self.project, revision=self._commits[name])}

    def conclude(self, points: Mapping[str, Iterable[str]], metrics: Sequence[str], table: str) -> str:
        """The verdict on each point's experiments, above `table`. It is written to a file, which it names."""
        # Imported late, since a refused grid never needs them.
        from cueword.report.diff import sweep_markdown
        from cueword.workspace.diff import rank_settings

        commits = {point: [self._commits[name] for name in names] for point, names in points.items()}
        file = SWEEPS / f"{fingerprint(list(commits.items()), metrics)[:8]}.md"
        try:
            with chdir(self.project.root):
                found = rank_settings(commits, metrics)
            write_json(self.project.root / file.with_suffix(".json"), found)
            verdict = sweep_markdown(found)
        except CuewordError as error:  # the table is still worth having
            verdict = plain(f"No verdict: {error}")
        write_text(self.project.root / file, f"{verdict}\n\n{table}\n")
        return f"{verdict}\n\nThis is kept in {file.as_posix()}.\n\n{table}"

    def _snapshot(self) -> str:
        user, private = self.checkout.user_top, self.checkout.top
        new = self.project.git("ls-files", "-z", "--full-name", "--others", "--exclude-standard", *_NEW_FILES)
        files = os.fsencode(user.git("ls-files", "-z") + new)
        private.git("read-tree", "--empty")
        located = [f"--git-dir={private.root / '.git'}", "--work-tree=."]
        user.git(*located, "update-index", "--add", "--remove", "-z", "--stdin", stdin=files)
        return private.git("write-tree")

    def _check_out(self, overrides: Sequence[str]) -> None:
        self.checkout.reset(self.head, {})
        self.checkout.top.git("read-tree", "--reset", "-u", self.tree)
        _override(self.checkout.root / PARAMS, overrides)
        self.checkout.mend_locks()
        self.checkout.restore_data()
        copy_files(self.untracked, self.copies, self.checkout.root)  # git ignores them there too

    def _save(self, title: str, ref: str) -> None:
        """An experiment is a commit under this name. `dvc exp save` can fail on reports that git has not seen yet."""
        self.checkout.git("add", "--all")
        self.checkout.commit(ref, [self.head], "sweep flow", title)
        self.checkout.hand_over(ref, ref)


def _override(file: Path, overrides: Sequence[str]) -> None:
    try:
        apply_overrides(file, list(overrides))
    except DvcException as error:
        raise CuewordError(f"cannot set {' '.join(overrides)}: {error.__cause__ or error}") from None
