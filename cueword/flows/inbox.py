"""The files that the user puts in data/extra/. They are read and copied, and never changed."""

from collections.abc import Sequence
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.files import remove
from cueword.flows.checkout import Checkout, copy_files
from cueword.flows.project import Project
from cueword.flows.steps import step
from cueword.workspace.repo import open_project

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
            raise CuewordError(f"move {INBOX}/{name} away first, or the next run would add it again")
        if checkout.git("ls-tree", "HEAD", "--", pointer):
            raise CuewordError(f"remove {pointer} from git first, or the next run would add it again")
        if pointer not in checkout.git("ls-files", "-z", INBOX).split("\0"):
            raise CuewordError(f"the accepted run has nothing named {name} in {INBOX}")
        (checkout.root / pointer).unlink()


@step("version the data")
def version(checkout: Checkout, files: Sequence[str]) -> None:
    """A folder is versioned whole, since git ignores pointers further down."""
    entries = [f"{INBOX}/{name}" for name in dict.fromkeys(file.partition("/")[0] for file in files)]
    for entry in entries:
        remove(checkout.root / entry)
    copy_files(map(Path, files), checkout.user.root / INBOX, checkout.root / INBOX)
    checkout.dvc("add", *entries)


def describe(changed: Sequence[str]) -> str:
    names = [Path(path).stem for path in changed if path.startswith(INBOX) and path.endswith(".dvc")]
    return f"Changed in {INBOX}: {', '.join(names) or 'nothing'}."


def require_visible(checkout: Project) -> None:
    """DVC passes over a folder that it takes to be ignored, and would then neither restore nor push its data."""
    with open_project(checkout.root) as repo:
        seen = {Path(stage.path) for stage in repo.index.stages}
    if set((checkout.root / INBOX).glob("*.dvc")) - seen:
        raise CuewordError(
            f"DVC does not see the pointers in {INBOX}: in .gitignore, write `/?*` for a final `/*` or `/**`"
        )
