"""A private copy of the project, in which a flow can build without touching the user's files, index or branch."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from configobj import ConfigObj
from dvc.output import Output

from cueword.core.errors import CuewordError
from cueword.core.resuming import PLANS
from cueword.flows.project import Project
from cueword.flows.steps import retrying, step
from cueword.workspace.pin import require_pinned_version
from cueword.workspace.repo import open_project

# DVC's state, the checkpoints of a run that was stopped, and the steps that it and its other seeds must make.
_KEPT = ("**/.dvc/tmp", "**/data/resume", f"**/{PLANS}")


class Checkout(Project):
    """It shares DVC's cache and remotes with the user's project.

    It is a repository of its own. A git worktree records absolute paths, so in a copied project it would commit
    to the original.
    """

    def __init__(self, user: Project, name: str) -> None:
        self.user, self.top = user, Project(user.scratch / name, user.settings)
        self.user_top = Project(Path(user.git("rev-parse", "--show-toplevel")), user.settings)
        prefix = user.git("rev-parse", "--show-prefix")  # the project may be a subfolder
        super().__init__(self.top.root / prefix, user.settings)

    def reset(self, source: str, others: Mapping[str, str]) -> None:
        """Hold exactly the commit `source`, and know the `others` by their names."""
        self.top.root.mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold the remotes' credentials
        self.mend_locks(self.root)
        (self.top.root / ".git/index.lock").unlink(missing_ok=True)  # left by a run that was killed
        self.top.git("init", "--quiet")
        tags = [f"+{commit}:refs/tags/{name}" for name, commit in {"source": source, **others}.items()]
        self.top.git("fetch", "--no-tags", "--update-shallow", str(self.user_top.root), *tags)
        plans = f":(literal){self.root.relative_to(self.top.root) / PLANS}"
        self.top.git("rm", "-rf", "--cached", "--ignore-unmatch", plans)  # a reset deletes those that a run has staged
        self.top.git("reset", "--hard", source)
        self.top.git("clean", "-ffdx", *(f"--exclude={pattern}" for pattern in _KEPT))
        if not (self.root / "dvc.yaml").is_file():
            raise CuewordError(f"commit {source[:7]} has no dvc.yaml: commit the project first")
        self._share_storage()

    def require_pinned_version(self) -> None:
        try:
            require_pinned_version(self.root)
        except CuewordError as error:
            raise CuewordError(f"as committed, {error}. If it is upgraded already, commit that") from None

    def restore_data(self) -> None:
        """What neither the cache nor the remote has is left for the stages to make."""
        self.dvc("checkout", "--force", "--allow-missing")
        self.transfer("pull", "--force", "--allow-missing")

    def transfer(self, verb: str, *options: str) -> None:
        if self.user.remote:
            step(f"dvc {verb}", **retrying(self.settings))(self.dvc)(verb, *options)

    def commit(self, ref: str, parents: Sequence[str], author: str, message: str) -> str:
        """Of what is staged. HEAD stays where it is."""
        email = self.user.git("config", "--default", "", "user.email")
        command = ["-c", f"user.name={author}", "-c", f"user.email={email}", "commit-tree", self.git("write-tree")]
        made = self.git(*command, *(f"-p{each}" for each in parents), stdin=message.encode(errors="replace"))
        self.git("update-ref", ref, made)
        return made

    def hand_over(self, revision: str, ref: str) -> None:
        """Git refuses to move a branch that is checked out, or that has moved on since it was read."""
        self.user.git("fetch", "--no-tags", "--no-write-fetch-head", str(self.top.root), f"{revision}:{ref}")

    def _share_storage(self) -> None:
        """DVC has resolved relative paths against the user's folder. Its own writer takes only ASCII."""
        with open_project(self.user.root) as repo:
            remotes = {f'remote "{name}"': values for name, values in repo.config["remote"].items()}
            cache = {**repo.config["cache"], "dir": repo.cache.local_cache_dir}
            lines = ConfigObj({"core": repo.config["core"], "cache": cache, **remotes}).write()
        (self.root / ".dvc/config.local").write_text("\n".join(lines), encoding="locale")  # as DVC reads it


def untracked_inputs(project: Project) -> list[Path]:
    """The files that stages read, and that neither git nor DVC holds as they are now, so a checkout would lack them."""
    with open_project(project.root) as repo:

        def paths(items: Iterable[Output]) -> set[Path]:
            return {Path(item.fs_path).relative_to(repo.root_dir) for item in items if item.is_in_repo}

        made = paths(out for out in repo.index.outs if out.stage.cmd)
        read = [path for path in paths(repo.index.deps) if not any(each.is_relative_to(path) for each in made)]
        held = made | paths(out for out in repo.index.outs if not (out.stage.cmd or out.workspace_status()))
        ignored = ["--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"]
        files = [Path(name) for name in project.git(*ignored, *map(str, read)).split("\0") if name] if read else []
        loose = (file for file in files if held.isdisjoint([file, *file.parents]))
        return [file for file in loose if not repo.dvcignore.is_ignored_file(str(project.root / file))]


def copy_files(files: Iterable[Path], source: Path, target: Path) -> None:
    for file in files:
        (copy := target / file).parent.mkdir(parents=True, exist_ok=True)
        copy.unlink(missing_ok=True)  # it may be a link into the cache
        shutil.copyfile(source / file, copy)
