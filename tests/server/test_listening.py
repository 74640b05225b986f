import re
import shutil
import signal
import socket
import subprocess
import sys

import httpx
import pytest
from typer.testing import CliRunner

from cueword.cli.main import app
from cueword.core.errors import CuewordError
from cueword.server.listening import allowed_hosts, listen
from tests.tiny_project import environment


def serve(*folders, port=0):
    CliRunner().invoke(app, ["serve", *map(str, folders), "--port", str(port)], catch_exceptions=False)


def test_a_port_in_use_is_refused_before_anything_is_loaded():
    with listen("127.0.0.1", 0) as taken, pytest.raises(CuewordError, match=r"port \d+ is in use.*--port"):
        serve("missing", port=taken.getsockname()[1])


def test_folders_of_one_name_and_damaged_bundles_are_refused(finished_project, tmp_path):
    original = finished_project / "data/models/s2sa"
    copy = shutil.copytree(original, tmp_path / "s2sa")
    with pytest.raises(CuewordError, match="would both be called s2sa"):
        serve(original, copy / "model/..")
    (copy / "codes.txt").unlink()
    with pytest.raises(CuewordError, match=r"s2sa is damaged: codes\.txt"):
        serve(copy)


def test_names_are_checked_on_loopback_only():
    assert {"localhost", "127.0.0.2", "mine"} <= set(allowed_hosts("mine", "127.0.0.2"))
    assert "*" not in allowed_hosts("::1", "::1") and allowed_hosts("0.0.0.0", "0.0.0.0") == ["*"]


def test_connections_send_without_delay():
    with (
        listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_the_command_serves_on_loopback_and_ctrl_c_ends_it_quietly_despite_a_stalled_client(finished_project):
    script = "from cueword.cli.main import main; main()"
    command = [sys.executable, "-c", script, "serve", "data/models/s2sa/", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=finished_project, env=environment(), **pipes) as server:
        try:
            url, port = re.search(r"Serving s2sa at (http://127\.0\.0\.1:(\d+))", server.stdout.readline()).groups()
            with socket.create_connection(("127.0.0.1", int(port))) as stalled:
                stalled.sendall(b"POST /respond HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
                reply = httpx.post(f"{url}/respond", json={"posts": ["早"]}, timeout=60, trust_env=False)
                assert reply.json()["responses"]["s2sa"][0]["response"]
                server.send_signal(signal.SIGINT)
                assert (server.communicate(timeout=60), server.returncode) == (("", ""), 130)
        finally:
            server.kill()
