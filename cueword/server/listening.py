"""`cueword serve`: the socket, the start and the end."""

import asyncio
import errno
import gc
import socket
import sys
from collections.abc import Mapping, Sequence
from ipaddress import ip_address
from pathlib import Path
from types import FrameType

import uvicorn

from cueword.core.errors import CuewordError
from cueword.server.api import make_app
from cueword.systems.loading import load_systems
from cueword.systems.system import System

_GRACE_SECONDS = 3


class Server(uvicorn.Server):
    def __init__(self, systems: Mapping[str, System], max_queued_posts: int, hosts: Sequence[str]) -> None:
        app = make_app(systems, max_queued_posts, hosts)
        super().__init__(uvicorn.Config(app, lifespan="off", ws="none", log_level="warning"))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Hanging up ends a request as a client's leaving does. Uvicorn's own time limit prints a traceback for each.
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._hang_up)
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        self.force_exit = False  # so would a second Ctrl-C

    def _hang_up(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def serve(
    folders: Sequence[Path], host: str, port: int, max_queued_posts: int, device: str, plugins: Path | None
) -> None:
    with listen(host, port) as listener:  # first, since loading is slow
        address, port = listener.getsockname()[:2]
        systems, hosts = load_systems(folders, device, plugins), allowed_hosts(host, address)
        if "*" in hosts:
            print("warning: whoever can reach this address can use the models; there is no password", file=sys.stderr)
        print(f"Serving {', '.join(systems)} at http://{_in_url(address)}:{port} (Ctrl-C stops)", flush=True)
        gc.freeze()  # else each full collection stops all requests to look through what torch and the models hold
        Server(systems, max_queued_posts, hosts).run([listener])


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CuewordError(f"port {port} is in use. Give another with --port, or 0 for any free one") from None
        raise CuewordError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    # asyncio sets this only on sockets that it made. Without it each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def allowed_hosts(host: str, address: str) -> list[str]:
    """On loopback only local names, or a web site could point its own name here and read the models' responses."""
    if not ip_address(address).is_loopback:
        return ["*"]
    return ["localhost", "127.0.0.1", "[::1]", _in_url(host), _in_url(address)]


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
