import httpx
import pytest
from typer.testing import CliRunner

import cueword
from cueword.cli.main import app
from tests.systems.plugins import add_system

POST = "我在山买茶"


@pytest.fixture
def systems(project):
    folders = [add_system("best", type="best", model="s2sa"), add_system("retrieval", type="retrieval")]
    return {folder.name: cueword.load(folder) for folder in folders}


def test_best_and_retrieval_answer_alike_in_python_generate_chat_and_serve(systems, url):
    for name, system in systems.items():
        expected = system.respond([POST])[0].response
        for command in ("generate", "chat"):
            assert expected in CliRunner().invoke(app, [command, str(system.folder)], input=f"{POST}\n").stdout
        chat = {"model": name, "messages": [{"role": "user", "content": POST}]}
        (choice,) = httpx.post(f"{url}/v1/chat/completions", json=chat, trust_env=False).json()["choices"]
        assert choice["message"]["content"] == expected
