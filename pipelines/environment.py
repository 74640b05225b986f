"""The environment of the flows, and of the commands that they start. It imports no Prefect, so it can go first."""

import os
import sys
from pathlib import Path

_DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # With no server configured, a run keeps its history through a temporary one on loopback.
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120",
}
# A git hook sets these, and they would turn commands meant for a private checkout on the user's own.
_GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def set_defaults() -> None:
    """Prefect reads its settings when it is imported, so call this before."""
    os.environ.update(_DEFAULTS | dict(os.environ))


def child_environment() -> dict[str, str]:
    """DVC runs a stage with whichever python comes first on PATH."""
    inherited = {key: value for key, value in os.environ.items() if key not in _GIT_LOCATIONS}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    return _DEFAULTS | inherited | {"PATH": path, "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"}


def share_of_cores(sharers: int) -> dict[str, str]:
    """The variables that hold a stage to its share. The user's own OMP_NUM_THREADS is the total to divide."""
    if sharers == 1:
        return {}
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    present = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    share = max(1, (int(allowed) if allowed.isdecimal() else present) // sharers)
    return dict.fromkeys(("OMP_NUM_THREADS", "CUEWORD_WORKERS"), str(share))
