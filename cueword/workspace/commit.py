"""Names the commit that a report comes from."""

import subprocess
from collections.abc import Sequence
from pathlib import Path


def commit_of(root: Path, paths: Sequence[str]) -> str:
    """The last one that changed any of these paths, in words. Empty where there is none, or no git."""

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", *arguments, "--", *paths]
        return subprocess.run(command, cwd=root, capture_output=True, check=True).stdout.decode(errors="replace")

    try:
        commit, changed = git("rev-list", "-1", "HEAD")[:7], git("status", "--porcelain")
    except OSError, subprocess.CalledProcessError:
        return ""
    return commit and f"commit {commit}{' with uncommitted changes' * bool(changed)}"
