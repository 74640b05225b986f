"""The version of cueword that a workspace is for."""

from importlib.metadata import version
from pathlib import Path

from packaging.version import InvalidVersion, Version

from cueword.core.errors import CuewordError

PIN = Path(".cueword-version")
_BEFORE_PINS = "0.1.0.dev0"


def installed_version() -> Version:
    return Version(version("cueword"))


def pinned_version(root: Path = Path()) -> Version:
    try:
        return Version((root / PIN).read_text(encoding="utf-8-sig") if (root / PIN).exists() else _BEFORE_PINS)
    except InvalidVersion, UnicodeError:
        raise CuewordError(f"{PIN} must hold a version, such as {installed_version()}. Restore it from git") from None


def require_pinned_version(root: Path = Path()) -> None:
    pinned, installed = pinned_version(root), installed_version()
    if pinned != installed:
        remedy = "Run `cueword upgrade` to move the workspace, or install" if pinned < installed else "Install"
        raise CuewordError(f"this workspace is for cueword {pinned}, and {installed} is installed. {remedy} {pinned}")
