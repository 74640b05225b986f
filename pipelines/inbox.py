"""The files that the user puts in data/extra/. They are read and copied, and never changed."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from pipelines.checkout import Checkout
from pipelines.errors import FlowError
from pipelines.project import Project
from pipelines.steps import step

INBOX = "data/extra"


def listing(project: Project) -> dict[str, tuple[int, int]]:
    """The size and time of each file, by its path in the inbox: enough to notice a change without reading it."""
    folder = project.root / INBOX
    files = {path.relative_to(folder): path.stat() for path in sorted(folder.rglob("*")) if path.is_file()}
    return {path.as_posix(): (stat.st_size, stat.st_mtime_ns) for path, stat in files.items() if _is_data(path)}


def _is_data(path: Path) -> bool:
    """Not hidden, an office program's lock, DVC's pointer or an unfinished copy."""
    return not any(part.startswith((".", "~$")) or part.endswith((".dvc", ".partial")) for part in path.parts)


def drop(checkout: Checkout, names: Sequence[str]) -> None:
    for name in names:
        pointer = f"{INBOX}/{name}.dvc"
        if (checkout.user.root / INBOX / name).exists():
            raise FlowError(f"move {INBOX}/{name} away first, or the next run would add it again")
        if checkout.git("ls-tree", "HEAD", "--", pointer):
            raise FlowError(f"remove {pointer} from git first, or the next run would add it again")
        if pointer not in checkout.git("ls-files", "-z", INBOX).split("\0"):
            raise FlowError(f"the accepted run has nothing named {name} in {INBOX}")
        (checkout.root / pointer).unlink()


@step("version the data")
def version(checkout: Checkout, files: Sequence[str]) -> None:
    """A folder is versioned whole, since git ignores pointers further down."""
    entries = [f"{INBOX}/{name}" for name in dict.fromkeys(file.partition("/")[0] for file in files)]
    for entry in entries:
        if (old := checkout.root / entry).is_dir():
            shutil.rmtree(old)
        old.unlink(missing_ok=True)  # it may be a link into the cache
    for file in files:
        (copy := checkout.root / INBOX / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(checkout.user.root / INBOX / file, copy)
    checkout.dvc("add", *entries)


def require_visible(checkout: Project) -> None:
    """DVC passes over a folder that it takes to be ignored, and would then neither restore nor push its data."""
    with checkout.repo() as repo:
        seen = {Path(stage.path) for stage in repo.index.stages}
    if set((checkout.root / INBOX).glob("*.dvc")) - seen:
        raise FlowError(
            f"DVC does not see the pointers in {INBOX}: in .gitignore, write `/?*` for a final `/*` or `/**`"
        )
