import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cueword.cli.pairs import pairs
from cueword.core.errors import CuewordError
from cueword.corpus.fetch import fetch

BODY = "早\t安\n".encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if "missing" in self.path else 200)
        self.send_header("Content-Length", str(len(BODY) + ("cut" in self.path)))
        self.end_headers()
        self.wfile.write(BODY)


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_url_is_saved_under_its_file_name(site, tmp_path):
    assert fetch(f"{site}/data/my%20pairs.tsv?raw=1", tmp_path) == tmp_path / "my pairs.tsv"
    assert (tmp_path / "my pairs.tsv").read_bytes() == BODY


@pytest.mark.parametrize("name", ["missing.tsv", "cut.tsv"])
def test_a_failed_download_leaves_nothing_and_tells_no_secret(site, tmp_path, name):
    with pytest.raises(CuewordError, match=f"{name} could not be downloaded") as refusal:
        fetch(f"{site}/{name}?key=secret", tmp_path)
    assert "secret" not in str(refusal.value)
    assert not list(tmp_path.iterdir())


def test_a_copy_may_be_repeated_but_never_replaces_another_file(tmp_path):
    source = tmp_path / "a.tsv"
    source.write_bytes(BODY)
    copy = fetch(str(source), tmp_path / "raw")
    assert fetch(str(source), tmp_path / "raw") == fetch(str(copy), tmp_path / "raw") == copy
    source.write_bytes(b"other")
    with pytest.raises(CuewordError, match="exists and differs"):
        fetch(str(source), tmp_path / "raw")
    assert [path.read_bytes() for path in copy.parent.iterdir()] == [BODY]


def test_the_pairs_command_takes_a_url(site, capsys):
    pairs([f"{site}/a.tsv"])
    assert capsys.readouterr().out == '{"context": [], "post": "早", "response": "安"}\n'
