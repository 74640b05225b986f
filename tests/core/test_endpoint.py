import json
import socket
import subprocess
import sys
import threading
import traceback
from collections import Counter
from types import SimpleNamespace

import pytest

from cueword.core import endpoint
from cueword.core.endpoint import Endpoint, EndpointSettings
from cueword.core.errors import CuewordError, DownloadError
from cueword.core.settings import validate
from tests.chat_server import chat_server, messages

KEY = "sk-made-up-0123456789"
TEXTS = ["a", "bb", "ccc", "dddd"]


def request(text):
    return {"messages": [{"role": "user", "content": text}]}


def lengths(url, folder, texts=TEXTS, **given):
    settings = EndpointSettings(**{"url": url, "model": "m", "requests_per_minute": 1e9} | given)
    endpoint = Endpoint(settings, "judge", request("trial"))
    return endpoint.ask(list(map(request, texts)), lambda reply: len(reply.text), folder / "cache")


def test_each_request_is_made_once_and_no_text_is_kept(tmp_path):
    with chat_server(str) as server:
        assert lengths(server.url, tmp_path, ["private", "山", "private"]) == [7, 1, 7]
        assert sorted(messages(server)) == ["private", "trial", "山"]
    assert lengths(server.url, tmp_path, ["山", "private"]) == [1, 7]  # with the server gone
    assert not any(b"private" in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize("change", [{"model": "n"}, {"revision": "2"}, {"options": {"seed": 1}}])
def test_another_model_is_asked_anew(tmp_path, change):
    with chat_server(str) as server:
        lengths(server.url, tmp_path)
        server.answer = lambda _: ""
        assert lengths(server.url, tmp_path, concurrency=1, retries=0) == [1, 2, 3, 4]
        assert lengths(server.url, tmp_path, **change) == [0] * 4


def test_busy_and_failing_servers_are_tried_again_within_the_rate_limit(tmp_path, monkeypatch):
    waits, tries = [], Counter()
    monkeypatch.setattr(endpoint, "time", SimpleNamespace(sleep=waits.append, monotonic=lambda: sum(waits)))

    def answer(text):
        tries[text] += 1
        return {1: (429, "{}", {}), 2: (500, "oops", {})}.get(tries[text], text)

    with chat_server(answer) as server:
        assert lengths(server.url, tmp_path, retries=2, requests_per_minute=30) == [1, 2, 3, 4]
    assert waits == [0] + [2] * (len(server.seen) - 1) and len(server.seen) > 3 * len(TEXTS)


def test_requests_run_side_by_side(tmp_path):
    both = threading.Barrier(2, timeout=30)

    def answer(text):
        if text != "trial":
            both.wait()
        return text

    with chat_server(answer) as server:
        assert lengths(server.url, tmp_path, concurrency=2, retries=0) == [1, 2, 3, 4]


def test_a_failed_run_keeps_its_answers_and_quotes_no_text(tmp_path):
    with chat_server(lambda text: (500, "cannot do ccc", {}) if text == "ccc" else text) as server:
        with pytest.raises(DownloadError, match="status 500") as raised:
            lengths(server.url, tmp_path, concurrency=1, retries=1)
        assert "ccc" not in str(raised.value) and messages(server) == ["trial", "a", "bb", "ccc", "ccc"]
        server.answer, server.seen = str, []
        assert lengths(server.url, tmp_path, concurrency=1) == [1, 2, 3, 4]
        assert messages(server) == ["trial", "ccc", "dddd"]


def test_a_killed_run_keeps_its_answers(tmp_path):
    with chat_server(lambda text: child.kill() if text == "ccc" else text) as server:
        call = f"lengths({server.url!r}, Path({str(tmp_path)!r}), concurrency=1)"
        script = f"import sys; sys.path = {sys.path}; from pathlib import Path; from {__name__} import lengths; {call}"
        child = subprocess.Popen([sys.executable, "-c", script])
        assert child.wait() != 0
        server.answer, server.seen = str, []
        assert lengths(server.url, tmp_path, concurrency=1) == [1, 2, 3, 4]
        assert messages(server) == ["trial", "ccc", "dddd"]


def test_one_refused_text_has_an_empty_answer_but_a_server_that_refuses_all_stops_the_run(tmp_path):
    with chat_server(lambda text: {"bb": (400, "too long", {}), "ccc": None}.get(text, text)) as server:
        assert lengths(server.url, tmp_path) == [1, 0, 0, 4]
        server.answer, server.seen = lambda text: text if len(server.seen) == 1 else (400, "no credit", {}), []
        with pytest.raises(CuewordError, match="no credit"):
            lengths(server.url, tmp_path, ["later"])
        server.answer = str
        assert lengths(server.url, tmp_path, ["later"]) == [5]


def test_a_dead_endpoint_is_named(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        with pytest.raises(DownloadError, match=f"judge: {url} cannot be reached"):
            lengths(url, tmp_path, retries=0)
        deaf.listen()
        with pytest.raises(DownloadError, match="did not answer in time"):
            lengths(url, tmp_path, retries=0, timeout_seconds=0.05)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, f"Incorrect key {KEY[:12]}***", {}), "Check the key in MY_KEY"),
        ((404, f"no such model for {KEY}", {}), r"no such model for \[key\]"),
        ((429, f"{'x' * 290}{KEY}", {}), "lower requests_per_minute"),
        ((200, "<html>Sign in</html>", {"content-type": "text/html"}), "no chat completion"),
        *(((200, body, {}), "no chat completion") for body in ("{", "", "[]", '{"choices": []}', '{"choices": [1]}')),
    ],
)
def test_a_wrong_server_gets_only_the_trial_and_its_error_hides_the_key(tmp_path, monkeypatch, answer, message):
    monkeypatch.setenv("MY_KEY", KEY)
    with chat_server(lambda _: answer) as server, pytest.raises(CuewordError, match=message) as raised:
        lengths(server.url, tmp_path, key_variable="MY_KEY", retries=1)
    assert set(messages(server)) == {"trial"} and f"Bearer {KEY}" in server.seen[0][0]
    assert KEY[:8] not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(("key", "message"), [("", "is not set"), (f"{KEY}\n密", "characters that no key has")])
def test_a_missing_or_damaged_key_is_not_replaced_by_another(tmp_path, monkeypatch, key, message):
    monkeypatch.setenv("MY_KEY", key)
    monkeypatch.setenv("OPENAI_API_KEY", "foreign")
    with chat_server(str) as server, pytest.raises(CuewordError, match=message):
        lengths(server.url, tmp_path, key_variable="MY_KEY")
    assert not server.seen


def test_the_environment_and_redirects_add_no_key_and_no_address(tmp_path, monkeypatch):
    with chat_server(str) as server, chat_server(str) as other:
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "foreign")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer foreign\nApi-Key: foreign")
        for name in ("OPENAI_BASE_URL", "http_proxy", "all_proxy"):
            monkeypatch.setenv(name, other.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert lengths(server.url, tmp_path) == [1, 2, 3, 4]
        assert "foreign" not in json.dumps(server.seen) and "authorization" not in json.dumps(server.seen).lower()
        with pytest.raises(CuewordError, match="set url and model"):
            lengths("", tmp_path, model="")
        server.answer = lambda _: (307, "", {"location": f"{other.url}/chat/completions"})
        with pytest.raises(CuewordError, match="no redirect is followed"):
            lengths(server.url, tmp_path, ["new"])
    assert not other.seen


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"url": ""}, "both url and model"),
        ({"model": ""}, "both url and model"),
        ({"url": "127.0.0.1/v1"}, "url must be like"),
        ({"url": "http://127.0.0.1:99999/v1"}, "out of range"),
        ({"url": f"http://me:{KEY}@127.0.0.1/v1"}, "no password"),
        ({"url": f"http://127.0.0.1/v1?key={KEY}"}, "no password or query"),
        ({"url": "http://judge.invalid/v1", "key_variable": "MY_KEY"}, "unencrypted"),
        ({"key_variable": KEY}, "and not the key"),
        ({"key": KEY}, "unknown key"),
        ({"options": {"stream": True}}, "cannot set stream"),
    ],
)
def test_bad_settings_are_named_and_not_quoted(given, message):
    with pytest.raises(CuewordError, match=message) as raised:
        validate({"url": "http://127.0.0.1/v1", "model": "m"} | given, EndpointSettings, "judge")
    assert KEY not in str(raised.value)


def test_a_damaged_cache_is_named(tmp_path):
    (tmp_path / "cache").write_text("not a database " * 20)
    with chat_server(str) as server, pytest.raises(CuewordError, match="the cache of answers"):
        lengths(server.url, tmp_path)
