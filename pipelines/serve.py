"""Serves the flows as deployments, named after the project's folder."""

import re
from typing import Any

import prefect
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from cueword.flows.processes import own_runs
from cueword.flows.project import Project
from cueword.flows.server import connected
from pipelines.refresh import refresh
from pipelines.reproduce import reproduce
from pipelines.sweep import sweep


def serve() -> None:
    project = Project.here()
    settings = project.settings
    name = re.sub(r"[%&<>]", "-", project.root.name)  # Prefect refuses these
    options: dict[str, Any] = {"name": name, "entrypoint_type": EntrypointType.MODULE_PATH}
    schedules = [Cron(settings.schedule, timezone=settings.timezone)] if settings.schedule else []
    with connected(settings.port):
        deployments: list[Any] = [
            refresh.to_deployment(schedules=schedules, **options),
            reproduce.to_deployment(**options),
            sweep.to_deployment(**options),
        ]
        own_runs()
        prefect.serve(*deployments)
