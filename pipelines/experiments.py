"""One point of a sweep, built in a private checkout and handed to the user's repository as a DVC experiment."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

from dvc.exceptions import DvcException
from dvc.utils.hydra import apply_overrides

from pipelines.building import build_checkout
from pipelines.checkout import Checkout
from pipelines.errors import FlowError
from pipelines.project import Project
from pipelines.steps import step


class Experiments:
    """All start from the workspace as it was when this was made, so the user can go on editing."""

    def __init__(self, project: Project) -> None:
        self.project, self.checkout = project, Checkout(project, "sweep")
        self.head = project.commit_of("HEAD", "an experiment needs a commit to start from")
        self.checkout.reset(self.head, {})
        self.tree = self._snapshot()

    def _snapshot(self) -> str:
        """Tracked files and new DVC pointers. Other untracked files may be a corpus, which must stay out of git."""
        user, private = Project(Path(self.checkout.user_top)), self.checkout.top
        files = user.git("ls-files", "-z") + user.git("ls-files", "-z", "--others", "--exclude-standard", "*.dvc")
        private.git("read-tree", "--empty")
        located = [f"--git-dir={private.root / '.git'}", "--work-tree=."]
        user.git(*located, "update-index", "--add", "--remove", "-z", "--stdin", stdin=files)
        return private.git("write-tree")

    def name(self, overrides: Sequence[str]) -> str:
        """The same workspace and values give the same name, which is how a stopped sweep resumes."""
        return "sweep-" + hashlib.sha256(repr([self.tree, *overrides]).encode()).hexdigest()[:8]

    def commit(self, name: str) -> str:
        """Empty if there is no such experiment."""
        return self.project.git("for-each-ref", "--format=%(objectname)", self._ref(name))

    def check(self, overrides: Sequence[str]) -> None:
        """Refuse a key that params.yaml lacks."""
        _override(Path(shutil.copy(self.project.root / "params.yaml", self.project.scratch / "trial.yaml")), overrides)

    def run(self, overrides: Sequence[str], jobs: int) -> None:
        title, name = " ".join(overrides), self.name(overrides)
        step(f"check out {name}")(self._check_out)(overrides)
        build_checkout.with_options(flow_run_name=title)(str(self.checkout.root), jobs, vars(self.project.settings))
        step(f"save {name}")(self._save)(name, title)

    def _check_out(self, overrides: Sequence[str]) -> None:
        self.checkout.reset(self.head, {})
        self.checkout.top.git("read-tree", "--reset", "-u", self.tree)
        _override(self.checkout.root / "params.yaml", overrides)
        self.checkout.restore_data()

    def _save(self, name: str, title: str) -> None:
        self.checkout.git("add", "--all")
        self.checkout.dvc("exp", "save", "--force", "--name", name, "--message", title)
        self.checkout.hand_over(self._ref(name), self._ref(name))

    def _ref(self, name: str) -> str:
        return f"refs/exps/{self.head[:2]}/{self.head[2:]}/{name}"


def _override(file: Path, overrides: Sequence[str]) -> None:
    try:
        apply_overrides(file, list(overrides))
    except DvcException as error:
        raise FlowError(f"cannot set {' '.join(overrides)}: {error.__cause__ or error}") from None
