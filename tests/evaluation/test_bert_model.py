import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from cueword.core.errors import CuewordError
from cueword.core.files import write_json
from cueword.core.settings import validate
from cueword.evaluation.bert_model import BertSettings, bert_identity, bert_settings, local_bert_files, locate_bert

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
            self.send_response(404)
            self.send_header("X-Error-Message", "this mirror has no such model")
            self.end_headers()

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


@pytest.mark.parametrize("half_cached", [True, False])
def test_a_failed_download_gives_the_hubs_message_and_says_what_to_fetch(tmp_path, locate, half_cached):
    if half_cached:
        (write_model(tmp_path / "models--some--bert/snapshots" / COMMIT) / "model.safetensors").unlink()
    result, requests = locate()
    assert requests and result.returncode == 75  # which tells a flow to try again
    assert "Traceback" not in result.stderr
    for words in ("this mirror has no such model", "HF_ENDPOINT", "HF_HUB_DISABLE_XET=1", "model.safetensors"):
        assert words in result.stderr


@pytest.mark.parametrize(
    ("language", "given", "model", "revision"),
    [
        ("zh", {}, "bert-base-chinese", "8f23c25"),
        ("en", {}, "bert-base-uncased", "86b5e09"),
        ("other", {}, "bert-base-multilingual-cased", "3f076fd"),
        ("en", {"model": "google-bert/bert-base-chinese"}, "bert-base-chinese", "8f23c25"),
        ("en", {"model": "some/bert"}, "bert", "main"),
        ("en", {"revision": "v2"}, "bert-base-uncased", "v2"),
    ],
)
def test_the_language_picks_a_pinned_model(tmp_path, monkeypatch, language, given, model, revision):
    monkeypatch.chdir(tmp_path)
    write_json(tmp_path / "params.yaml", {"language": language, "bertscore": given})
    settings = bert_settings()
    assert (settings.model.partition("/")[2], settings.revision[:7], local_bert_files()) == (model, revision, {})


def test_the_stamp_sees_a_change_in_a_local_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_json(tmp_path / "params.yaml", {"bertscore": {"model": write_model(tmp_path / "bert").name}})
    before = local_bert_files()
    (tmp_path / "bert/model.safetensors").write_bytes(b"retrained")
    assert {name for name, digest in local_bert_files().items() if digest != before[name]} == {"model.safetensors"}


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


@pytest.mark.parametrize("layers", [[], [0], [9, 9]])
def test_impossible_layers_are_refused(layers):
    with pytest.raises(CuewordError, match="layers"):
        validate({"layers": layers}, BertSettings, "bertscore")
