"""The Prefect server that keeps the flows' history: the configured one, or else one of their own on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from urllib.parse import urlsplit

from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

from cueword.core.errors import CuewordError
from cueword.flows.environment import bypass_proxies
from cueword.flows.processes import Children

_HOST = "127.0.0.1"
_START = (sys.executable, "-m", "prefect", "server", "start", "--analytics-off", f"--host={_HOST}")
_START_SECONDS = 120
_DRAIN_SECONDS = 10


@contextmanager
def connected(port: int | None = None) -> Iterator[None]:
    """For a command's whole life. With a port, a server of its own also shows Prefect's page there."""
    for name in ("SIGTERM", "SIGHUP"):  # either must unwind, so that the run's end is recorded
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:  # as under nohup
            signal.signal(getattr(signal, name), signal.default_int_handler)
    configured = get_current_settings().api.url
    if not configured or urlsplit(configured).hostname in (_HOST, "localhost", "::1"):
        bypass_proxies()
    with nullcontext() if configured else local_server(port):
        yield


@contextmanager
def local_server(page_port: int | None = None) -> Iterator[None]:
    """Start a server on loopback, and point this process, and the runs that it starts, at it."""
    port = page_port or free_port()
    address = f"http://{_HOST}:{port}"
    if _listening(port):
        raise CuewordError(
            f"port {port} is in use. Change flows.port, or use its server: PREFECT_API_URL={address}/api"
        )
    variables = {
        "PREFECT_SERVER_UI_ENABLED": str(bool(page_port)),
        "PREFECT_SERVER_UI_API_URL": "/api",  # by default the page calls port 4200, whatever the server's
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"{address},http://localhost:{port}",  # by default, any web page
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(get_current_settings().home / "ui"),  # by default, in the package
    }
    with Children() as children:
        server = children.start(
            [*_START, f"--port={port}"], env=variables | dict(os.environ), stdout=subprocess.DEVNULL
        )
        deadline = time.monotonic() + _START_SECONDS
        while not _listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise CuewordError("Prefect's server did not start; run `prefect server start` to see why")
            time.sleep(0.1)
        if page_port:
            print(f"Prefect's page is at {address}. For other terminals: export PREFECT_API_URL={address}/api")
        try:
            with temporary_settings({PREFECT_API_URL: f"{address}/api"}):
                yield
        finally:
            for queue in (APILogWorker, EventsWorker):  # or they would spend minutes retrying at exit
                queue.drain_all(timeout=_DRAIN_SECONDS)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((_HOST, 0))
        return int(probe.getsockname()[1])


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
