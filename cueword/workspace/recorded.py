"""What dvc.lock records, where this machine's cache has it. DVC's own readers would turn to the remote."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dvc.repo import Repo

from cueword.core.files import read_json


def recorded_file(repo: Repo, lock: Mapping[str, Any], output: str) -> Path | None:
    """For a folder, this is the list of its files."""
    outputs = (out for stage in lock.get("stages", {}).values() for out in stage.get("outs", []))
    return next((_cached(repo, out["md5"]) for out in outputs if out["path"] == output and "md5" in out), None)


def recorded_files(repo: Repo, lock: Mapping[str, Any], folder: str) -> dict[str, Path]:
    """By their paths in that output."""
    entries = read_json(listing) if (listing := recorded_file(repo, lock, folder)) else []
    return {entry["relpath"]: path for entry in entries if (path := _cached(repo, entry["md5"]))}


def _cached(repo: Repo, md5: str) -> Path | None:
    return path if (path := Path(repo.cache.local.oid_to_path(md5))).is_file() else None
