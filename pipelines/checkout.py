"""A private copy of the project, in which a flow can build without touching the user's files, index or branch."""

from collections.abc import Mapping

from dvc.config import Config
from dvc.fs import localfs
from dvc.lock import LockError
from dvc.rwlock import RWLockFileCorruptedError, rwlock

from pipelines.errors import FlowError
from pipelines.project import Project
from pipelines.steps import retrying, step

_KEPT = ("**/.dvc/tmp", "**/data/resume")  # DVC's state, and the checkpoints of a run that was stopped


class Checkout(Project):
    """It shares DVC's cache and remotes with the user's project.

    It is a repository of its own. A git worktree records absolute paths, so in a copied project it would commit
    to the original.
    """

    def __init__(self, user: Project, name: str) -> None:
        self.user, self.top = user, Project(user.scratch / name)
        self.user_top = user.git("rev-parse", "--show-toplevel")
        super().__init__(self.top.root / user.git("rev-parse", "--show-prefix"))  # the project may be a subfolder

    def reset(self, source: str, others: Mapping[str, str]) -> None:
        """Hold exactly the commit `source`, and know the `others` by their names."""
        self.top.root.mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold the remotes' credentials
        self._refuse_if_busy()
        (self.top.root / ".git/index.lock").unlink(missing_ok=True)  # left by a run that was killed
        self.top.git("init", "--quiet")
        tags = [f"+{commit}:refs/tags/{name}" for name, commit in {"source": source, **others}.items()]
        self.top.git("fetch", "--no-tags", "--update-shallow", self.user_top, *tags)
        self.top.git("reset", "--hard", source)
        self.top.git("clean", "-ffdx", *(f"--exclude={pattern}" for pattern in _KEPT))
        if not (self.root / "dvc.yaml").is_file():
            raise FlowError(f"commit {source[:7]} has no dvc.yaml: commit the project first")
        self._share_storage()

    def restore_data(self) -> None:
        """What neither the cache nor the remote has is left for the stages to make."""
        self.dvc("checkout", "--force", "--allow-missing")
        if self.user.remote:
            step("dvc pull", **retrying(self.user.settings))(self.dvc)("pull", "--force", "--allow-missing")

    def hand_over(self, revision: str, ref: str) -> None:
        """Git refuses to move a branch that is checked out, or that has moved on since it was read."""
        self.user.git("fetch", "--no-tags", "--no-write-fetch-head", str(self.top.root), f"{revision}:{ref}")

    def _share_storage(self) -> None:
        with self.user.repo() as repo, Config(str(self.root / ".dvc")).edit("local") as local:
            # These have relative paths already resolved against the user's folder.
            local["cache"] = {**repo.config["cache"], "dir": repo.cache.local_cache_dir}
            local["remote"], local["core"] = repo.config["remote"], repo.config["core"]

    def _refuse_if_busy(self) -> None:
        """A stage outlives a flow that is killed outright, and DVC would record it against the wrong inputs."""
        if (state := self.root / ".dvc/tmp").is_dir():
            try:
                with rwlock(str(state), localfs, "reset", read=[], write=[str(self.root)], hardlink=False):
                    pass
            except RWLockFileCorruptedError:  # DVC was stopped while it wrote its list of running stages
                (state / "rwlock").unlink()
            except LockError as error:
                raise FlowError(f"a stage of an earlier run is still at work: {error}") from None
