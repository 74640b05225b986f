"""The environment of the flows, and of the commands that they start. It imports no Prefect, so it can go first."""

import json
import os
import sys
from importlib import metadata
from pathlib import Path

from cueword.core.files import checksums, fingerprint

_DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # A flow that a program calls with no server configured keeps its history through a temporary one.
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120",
}
# A git hook sets these, and they would turn commands meant for a private checkout on the user's own.
_GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_USERS_NO_PROXY = "CUEWORD_NO_PROXY"  # in the environment, since a served run is a process of its own


def set_defaults() -> None:
    """Prefect reads its settings when it is imported, so call this before."""
    os.environ.update(_DEFAULTS | dict(os.environ))


def bypass_proxies() -> None:
    """For this process and its runs, but not for their stages, which download.

    Exempting loopback alone is not enough: Prefect's client fails on a SOCKS proxy even if it would never use it.
    """
    os.environ.setdefault(_USERS_NO_PROXY, json.dumps(os.environ.get("no_proxy")))
    os.environ["no_proxy"] = "*"


def child_environment() -> dict[str, str]:
    """DVC runs a stage with whichever python comes first on PATH."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    variables = _DEFAULTS | dict(os.environ) | {"PATH": path, "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"}
    if _USERS_NO_PROXY in variables:
        variables["no_proxy"] = json.loads(variables.pop(_USERS_NO_PROXY))
    return {key: value for key, value in variables.items() if value is not None and key not in _GIT_LOCATIONS}


def share_of_cores(sharers: int) -> dict[str, str]:
    """The variables that hold a stage to its share. The user's own OMP_NUM_THREADS is the total to divide."""
    if sharers == 1:
        return {}
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    present = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    share = max(1, (int(allowed) if allowed.isdecimal() else present) // sharers)
    return dict.fromkeys(("OMP_NUM_THREADS", "CUEWORD_WORKERS"), str(share))


def installed_code() -> str:
    """Changes with any library's version, and with an edit to cueword. The stamps then tell whether that matters."""
    libraries = sorted({(str(each.name), str(each.version)) for each in metadata.distributions()})
    return fingerprint(libraries, checksums(Path(__file__).parents[1], "*.py"))
