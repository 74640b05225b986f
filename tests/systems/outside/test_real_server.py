"""`transformers serve` runs a model by code that is not ours, so each type of system is the other's oracle."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

import cueword
from tests.systems.outside.tiny_models import bundle, check
from tests.tiny_project import environment


@contextmanager
def serving(model):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["transformers", "serve", str(model), "--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]
    with subprocess.Popen(command, env=environment(HF_HUB_OFFLINE="1")) as server:
        try:
            while True:
                assert server.poll() is None
                with suppress(httpx.TransportError):
                    httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False)
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def test_a_model_answers_alike_behind_a_server_and_in_a_bundle(workspace, tiny_models):
    model = shutil.copytree(tiny_models["chat"], Path("model").resolve())
    (model / "generation_config.json").unlink()
    posts, contexts = ["我在山买茶", "hello", "hello"], [[], ["早"], ["早", "你也要鱼吗？"]]
    here = cueword.load(bundle(type="pretrained", model=str(model), max_length=6, block_ngram=0))
    expected = here.respond(posts, contexts=contexts)
    with serving(model) as url:
        folder = bundle(type="endpoint", url=url, model=str(model), prompt="", options={"max_tokens": 6})
        check()
        assert cueword.load(folder).respond(posts, contexts=contexts) == expected
    assert len({each.response for each in expected}) == 3
    assert cueword.load(folder).respond(posts, contexts=contexts) == expected  # from the cache
