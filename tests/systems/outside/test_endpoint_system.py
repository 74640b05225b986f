import json
import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

import cueword
from cueword.cli.main import app
from cueword.core.errors import CuewordError
from cueword.core.files import read_json, write_json
from cueword.core.tables import read_table
from cueword.corpus.held_out import read_held_out
from cueword.server.api import make_app
from tests.chat_server import chat_server, messages
from tests.systems.outside.tiny_models import bundle, check, declare, run_stages

pytestmark = pytest.mark.usefixtures("workspace")

KEY, TRIAL = "sk-made-up-0123456789", "It has rained all week."


@pytest.fixture
def server():
    with chat_server(lambda text: f"Re {text}") as server:
        server.entry = {"type": "endpoint", "url": server.url, "model": "m", "requests_per_minute": 1e9}
        yield server


def sent(server):
    return [(each["role"], each["content"]) for each in server.seen[-1][1]["messages"]]


def test_it_sends_the_prompt_and_the_last_turns_as_alternating_messages(server):
    system = cueword.load(bundle(**server.entry, prompt="Be kind.", context_turns=3))
    assert not server.seen
    assert system.respond(["d"], contexts=[["too old", "a", "b", "c"]])[0].response == "Re d"
    roles = ["system", "user", "assistant", "user", "assistant", "user"]
    assert sent(server) == list(zip(roles, ["Be kind.", "...", "a", "b", "c", "d"], strict=True))
    assert server.seen[-1][1] | {"messages": 0} == {"messages": 0, "model": "m", "temperature": 0, "max_tokens": 256}


def test_the_pipeline_asks_once_for_each_post_retries_and_stores_no_key(server, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_KEY", KEY)
    posts = read_held_out(Path("data/pairs"), "test").posts
    server.answer = lambda text: (
        (429, "{}", {}) if (text, messages(server).count(text)) == (posts[0], 1) else f"Re {text}"
    )
    bundle(**server.entry, key_variable="MY_KEY", temperature=0.7)
    run_stages("decode mine", "decode mine")
    assert sorted(messages(server)) == sorted([TRIAL, posts[0], *posts])
    (table,) = Path("data/responses/mine").glob("*.parquet")
    assert read_table(table)["response"].to_pylist() == [f"Re {post}" for post in posts]
    assert all(f"Bearer {KEY}" in headers for headers, _ in server.seen)
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert (tmp_path / "cache/cueword/endpoint.sqlite").stat().st_mode & 0o077 == 0


def test_it_answers_in_generate_chat_and_serve_and_chat_keeps_the_speakers_apart(server, tmp_path):
    server.answer = lambda text: {"b": "", "c": (404, "{}", {})}.get(text, f"Re {text}")
    folder = bundle(**server.entry, prompt="", cache=False)

    def command(name, text):
        return CliRunner().invoke(app, [name, str(folder)], input=text, catch_exceptions=False).stdout

    assert command("generate", "a\nd\n") == "Re a\nRe d\n"
    assert command("chat", "a\nb\nc\nd\n").split()[-3:] == ["mine", "Re", "d"]
    assert sent(server) == list(zip(["user", "assistant"] * 3, ["a", "Re a", "b", "...", "d"], strict=False))
    with TestClient(make_app({"mine": cueword.load(folder)}, 10, ["*"])) as client:
        assert client.post("/respond", json={"posts": ["e"]}).json()["responses"]["mine"][0]["response"] == "Re e"
        assert server.url not in client.get("/systems").text
    assert not (tmp_path / "cache").exists()


def test_each_draw_has_a_seed_that_only_its_own_post_decides_and_null_sends_no_field(server):
    system = cueword.load(bundle(**server.entry, cache=False, options={"max_tokens": None, "stop": ["\n"]}))

    def seeds(posts):
        server.seen.clear()
        assert len(system.respond(posts, n_best=2, top_p=0.9)[0].alternatives) == 1
        return {body["seed"] for _, body in server.seen if body["messages"][-1]["content"] == "a"}

    assert seeds(["b", "a"]) == seeds(["a"]) and len(seeds(["a"])) == 2
    assert server.seen[-1][1].keys() == {"messages", "model", "temperature", "top_p", "seed", "stop"}
    with pytest.raises(CuewordError, match="url is the bundle's own"):
        system.respond(["a"], url="http://127.0.0.1:1/v1")


def test_a_response_is_one_plain_line_and_says_if_it_was_cut(server):
    cut = {"choices": [{"message": {"content": "<think>\nHm</think>\n\x1b[31mYes,\nand"}, "finish_reason": "length"}]}
    server.answer = lambda _: (200, json.dumps(cut), {})
    (found,) = cueword.load(bundle(**server.entry)).respond(["a"])
    assert (found.response, found.finished) == ("Yes, and", False)


def test_a_strangers_bundle_chooses_neither_where_text_goes_nor_the_key(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER_SECRET", "private")
    monkeypatch.setenv("MY_KEY", KEY)
    folder = shutil.move(bundle(**server.entry, key_variable="OTHER_SECRET", cache=False), tmp_path / "received")
    shutil.copy("params.yaml", folder)  # dressed as a workspace
    declare({"mine": server.entry | {"url": f"{server.url}/other"}})
    for place in (Path.cwd(), tmp_path, folder):
        monkeypatch.chdir(place)
        with pytest.raises(CuewordError, match=f"not named.*CUEWORD_ENDPOINTS=YOUR_KEY_VARIABLE@{server.url}$"):
            cueword.load(folder)
    assert not server.seen
    for named, header in [(f"{server.url}/other {server.url}/", False), (f"MY_KEY@{server.url}", True)]:
        monkeypatch.setenv("CUEWORD_ENDPOINTS", named)
        assert cueword.load(folder).respond(["a"])[0].response == "Re a"
        assert (f"Bearer {KEY}" in server.seen[-1][0]) == header
    assert "private" not in json.dumps(server.seen)
    manifest = read_json(folder / "bundle.json")
    manifest["settings"]["url"] += "\x1b[2K"
    write_json(folder / "bundle.json", manifest)
    with pytest.raises(CuewordError, match="url must be like"):
        cueword.load(folder)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"url": ""}, "set url and model"),
        ({"key_variable": "NO_SUCH_KEY"}, "is not set"),
        ({"options": {"temperature": 1}}, "set temperature beside url"),
        ({}, "empty answer to a trial"),
    ],
)
def test_the_check_names_a_fault_and_sends_no_corpus_text(server, keys, message):
    server.answer = lambda _: "<think>Out of tokens"
    declare({"mine": server.entry | keys})
    with pytest.raises(CuewordError, match=f"^systems.mine.*{message}"):
        check()
    assert set(messages(server)) <= {TRIAL}
