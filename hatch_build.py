"""Stops an install at once where it would otherwise fail minutes later, among the dependencies."""

import platform
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PlatformCheck(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
            sys.exit(
                "cueword cannot run on an Intel Mac, since torch has no builds for it. "
                "On Apple silicon, use an arm64 Python, not one under Rosetta."
            )
