"""Serves the flows as deployments, on a Prefect server of its own if none is configured."""

import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import prefect
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.schedules import Cron
from prefect.settings import get_current_settings, temporary_settings
from prefect.types.entrypoint import EntrypointType

from pipelines.environment import child_environment
from pipelines.errors import FlowError
from pipelines.processes import end_trees
from pipelines.project import Project
from pipelines.refresh import refresh
from pipelines.reproduce import reproduce
from pipelines.sweep import sweep

_HOST = "127.0.0.1"
_START_SECONDS = 120
_DRAIN_SECONDS = 10


def serve() -> None:
    project = Project.here()
    settings = project.settings
    options: dict[str, Any] = {
        "name": project.root.name,
        "entrypoint_type": EntrypointType.MODULE_PATH,
        # A run that falls due during a long one is dropped, so that runs never pile up.
        "concurrency_limit": ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW),
    }
    schedules = [Cron(settings.schedule, timezone=settings.timezone)] if settings.schedule else []
    for name in ("SIGTERM", "SIGHUP"):  # either must unwind, or the server would be left running
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with nullcontext() if get_current_settings().api.url else local_server(settings.port):
        deployments: list[Any] = [
            refresh.to_deployment(schedules=schedules, **options),
            reproduce.to_deployment(**options),
            sweep.to_deployment(**options),
        ]
        prefect.serve(*deployments)


@contextmanager
def local_server(port: int) -> Iterator[None]:
    """Start a server on loopback, and point this process, and the runs that it starts, at it."""
    address = f"http://{_HOST}:{port}"
    if _listening(port):
        raise FlowError(f"port {port} is in use. Change flows.port, or use that server: PREFECT_API_URL={address}/api")
    variables = {
        "PREFECT_SERVER_UI_API_URL": "/api",  # by default the page calls port 4200, whatever the server's
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"{address},http://localhost:{port}",  # by default, any web page
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(get_current_settings().home / "ui"),  # by default, in the package
    }
    server = subprocess.Popen(
        [sys.executable, "-m", "prefect", "server", "start", "--host", _HOST, "--port", str(port), "--analytics-off"],
        env=variables | child_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        start_new_session=True,  # it must outlive Ctrl-C for long enough to record the runs' ends
    )
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise FlowError("Prefect's server did not start; run `prefect server start` to see why")
            time.sleep(0.2)
        with temporary_settings({prefect.settings.PREFECT_API_URL: f"{address}/api"}):
            print(f"Prefect's page is at {address}. For other terminals: export PREFECT_API_URL={address}/api")
            yield
    finally:
        if server.poll() is None:
            for queue in (APILogWorker, EventsWorker):  # or they would spend minutes retrying at exit
                queue.drain_all(timeout=_DRAIN_SECONDS)
            end_trees([server.pid])


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
