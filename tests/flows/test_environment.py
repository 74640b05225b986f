"""The commands, under the proxies and locales that users have."""

import os
import shutil
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from cueword.flows.server import free_port
from tests.flows.toy import git, make_gated_project, make_project, python, write


@pytest.fixture
def proxy(monkeypatch):
    """It answers every request itself, and keeps the addresses that it was asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"from the proxy")

        do_POST = do_CONNECT = do_GET

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_proxies_serve_downloads_and_are_kept_from_the_flows_own_server(tmp_path, proxy):
    corpus = f"http://127.0.0.1:{free_port()}/corpus"  # only the proxy has it
    fetch = f"""python -c "import urllib.request as web; web.urlretrieve('{corpus}', 'data/corpus')" """
    make_project(tmp_path / "project", {"fetch": {"cmd": [fetch, "echo $NO_PROXY,$no_proxy > data/exempt"]}})
    variables = {
        "http_proxy": f"http://127.0.0.1:{proxy.server_port}",
        "ALL_PROXY": f"socks5://127.0.0.1:{free_port()}",
        "NO_PROXY": "example.invalid",
    }
    python(tmp_path / "project", "-m", "pipelines", "reproduce", PREFECT_HOME=str(tmp_path / "prefect"), **variables)
    assert (tmp_path / "project/data/corpus").read_text() == "from the proxy"
    assert (tmp_path / "project/data/exempt").read_text() == "example.invalid,\n"
    assert proxy.asked == [corpus]


def test_proxies_are_kept_from_a_configured_server_on_loopback(tmp_path, server, proxy):
    make_project(tmp_path, {"work": {"cmd": "echo $no_proxy > data/exempt"}})
    variables = {"all_proxy": f"socks://127.0.0.1:{proxy.server_port}", "no_proxy": "example.invalid"}
    python(tmp_path, "-m", "pipelines", "reproduce", PREFECT_API_URL=server, **variables)
    assert ((tmp_path / "data/exempt").read_text(), proxy.asked) == ("example.invalid\n", [])


@pytest.mark.skipif(not Path("/usr/share/i18n/locales/zh_CN").exists(), reason="no Chinese locale can be built here")
def test_refresh_and_sweep_in_a_gbk_locale(tmp_path_factory, measured, server):
    folder = tmp_path_factory.mktemp("gbk")
    subprocess.run(["localedef", "-f", "GBK", "-i", "zh_CN", folder / "zh_CN.GBK"], check=True)

    def gbk(name):
        return os.fsdecode(name.encode("gbk"))

    root = make_gated_project(folder / "project", measured, sweep_overrides=[], seed_key="quality")
    root = shutil.move(root, folder / gbk("我的 项目"))
    write(root, {gbk("data/extra/周一.tsv"): "10"})
    variables = {"LOCPATH": str(folder), "LC_ALL": "zh_CN.GBK", "PYTHONUTF8": "0", "PREFECT_API_URL": server}
    python(root, "-m", "pipelines", "refresh", **variables)
    assert (root / "data/accepted/models/toy/quality").read_text() == "90"
    assert "周一.tsv" in git(root, "log", "-1", "--format=%b", "results")
    python(root, "-m", "pipelines", "sweep", "--seed", "80", "--metric", "bleu", **variables)
    assert git(root, "for-each-ref", "refs/exps")
