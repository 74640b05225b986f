import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from cueword.core.errors import CuewordError
from cueword.core.settings import validate
from cueword.evaluation.bert_model import BertSettings, bert_identity, locate_bert

COMMIT = "a" * 40
LOCATE = f"""
import sys
from cueword.core.errors import plain_errors
from cueword.evaluation.bert_model import *
settings = BertSettings("some/bert", "{COMMIT}")
with plain_errors():
    print(bert_identity(settings, locate_bert(settings)), "torch" in sys.modules, "transformers" in sys.modules)
"""


def write_model(folder):
    folder.mkdir(parents=True)
    for name, text in {
        "config.json": b'{"num_hidden_layers": 12}',
        "model.safetensors": b"w",
        "vocab.txt": b"v",
    }.items():
        (folder / name).write_bytes(text)
    return folder


@pytest.fixture
def locate(tmp_path):
    """Looks for a model with a cache of its own, and a hub on this machine that has none and counts requests."""
    requests = []

    class EmptyHub(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    def run():
        hub = {"HF_HUB_CACHE": str(tmp_path), "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "0", "no_proxy": "127.0.0.1"}
        env = os.environ | hub | {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
        return subprocess.run([sys.executable, "-c", LOCATE], env=env, capture_output=True, text=True), requests

    with HTTPServer(("127.0.0.1", 0), EmptyHub) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield run
        server.shutdown()


def test_a_cached_model_needs_no_network_and_no_torch(tmp_path, locate):
    write_model(tmp_path / "models--some--bert/snapshots" / COMMIT)
    result, requests = locate()
    assert (result.stdout, requests) == (f"some/bert@{COMMIT} False False\n", [])


def test_a_half_cached_model_is_downloaded_and_failure_says_what_to_fetch(tmp_path, locate):
    (write_model(tmp_path / "models--some--bert/snapshots" / COMMIT) / "model.safetensors").unlink()
    result, requests = locate()
    assert requests and result.returncode == 75  # which tells a flow to try again
    assert "HF_ENDPOINT" in result.stderr and "model.safetensors" in result.stderr and "Traceback" not in result.stderr


def test_a_local_model_is_known_by_its_contents_and_not_its_place(tmp_path):
    def identity(folder):
        settings = BertSettings(str(folder))
        return bert_identity(settings, locate_bert(settings))

    first = write_model(tmp_path / "first")
    second = shutil.copytree(first, tmp_path / "second")
    assert identity(first) == identity(second)
    (second / "model.safetensors").write_bytes(b"other")
    assert identity(first) != identity(second)


def test_a_folder_without_the_layer_or_the_weights_is_refused(tmp_path):
    folder = write_model(tmp_path / "model")
    with pytest.raises(CuewordError, match="has 12 layers, so no layer 13"):
        locate_bert(BertSettings(str(folder), layers=(9, 13)))
    (folder / "model.safetensors").unlink()
    with pytest.raises(CuewordError, match="must hold"):
        locate_bert(BertSettings(str(folder)))


@pytest.mark.parametrize("layers", [[], [0], [9, 9], [25]])
def test_impossible_layers_are_refused(layers):
    with pytest.raises(CuewordError, match="layers"):
        validate({"layers": layers}, BertSettings, "bertscore")
