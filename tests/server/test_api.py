import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from http.client import HTTPConnection

import httpx
import pytest
from fastapi.testclient import TestClient

import cueword
from cueword.server.api import make_app
from tests.systems.plugins import add_system

POSTS = [f"我在{place}买{thing}" for place in "山海河湖" for thing in "茶酒饭面"]
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def client(url):
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def ask_later(client):
    """Sends a request for s2sa, and returns once it is in the queue."""

    def ask_later(posts, **options):
        before = queued(client)
        reply = pool.submit(ask, client, posts, systems=["s2sa"], **options)
        wait_for_queue(client, before + len(posts))
        return reply

    with ThreadPoolExecutor(20) as pool:
        yield ask_later


def ask(client, posts, **options):
    return client.post("/respond", json={"posts": posts, **options})


def texts(reply, name="s2sa"):
    return [answer["response"] for answer in reply.json()["responses"][name]]


def queued(client):
    return client.get("/health").json()["queued_posts"]


def wait_for_queue(client, length):
    deadline = time.monotonic() + 30
    while queued(client) != length:
        assert time.monotonic() < deadline, f"the queue never held {length} posts"


def test_every_system_answers_every_post_as_it_does_in_python(client, loaded):
    posts = [POSTS[0], "", "鑫淼 🦄\x00\n<b>", "买" * 2000]
    responses = ask(client, posts, beam=4, n_best=2, likely_cues=3).json()["responses"]
    assert list(responses) == list(loaded) == [each["name"] for each in client.get("/systems").json()]
    for name, system in loaded.items():
        likely = system.likely_cues(posts, 3) if system.steerable else [[]] * 4
        assert [got.pop("post_read") for got in responses[name]] == ["all", "nothing", "all", "end"]
        for got, expected, cues in zip(responses[name], system.respond(posts, 4, 2), likely, strict=True):
            assert [each["response"] for each in got.pop("alternatives")] == list(map(str, expected.alternatives))
            assert [(each["word"], each["probability"]) for each in got.pop("likely_cues")] == cues
            assert got | {"alternatives": []} == {key: asdict(expected)[key] for key in got} | {"alternatives": []}
    assert texts(ask(client, [])) == []


def test_choices_reach_the_system_and_a_cue_goes_to_cwdsv_alone(client, loaded):
    choices = {"sampling": True, "top_k": 20, "top_p": 0.9, "temperature": 2, "seed": 7, "min_length": 5}
    choices |= {"banned_words": ["的"], "cue": "鱼"}
    reply = ask(client, POSTS[:3], **choices)
    assert list(reply.json()["responses"]) == ["cwdsv_base", "cwdsv_enhanced"]
    assert texts(reply, "cwdsv_base") == list(map(str, loaded["cwdsv_base"].respond(POSTS[:3], **choices)))
    assert all("鱼" in text and "的" not in text for text in texts(reply, "cwdsv_enhanced"))


@pytest.mark.parametrize("choices", [{}, {"sampling": True, "seed": 3}])
def test_requests_that_wait_together_share_a_batch_and_get_their_own_answers(systems, loaded, ask_later, choices):
    with systems["s2sa"].held():
        replies = [ask_later([post], **choices) for post in POSTS]
    for post, reply in zip(POSTS, replies, strict=True):
        (got,), (alone,) = reply.result().json()["responses"]["s2sa"], loaded["s2sa"].respond([post], **choices)
        assert (got["post"], got["response"]) == (post, alone.response)
        assert got["score"] == pytest.approx(alone.score, abs=1e-5)
    assert systems["s2sa"].batches == [POSTS[:1], POSTS[1:]] and len(systems["s2sa"].threads) == 1


def test_a_request_that_fails_harms_no_other(systems, loaded, ask_later):
    with systems["s2sa"].held():
        ask_later(POSTS[:1])
        replies = [ask_later(POSTS[1:3]), ask_later(["CRASH"]), ask_later(POSTS[3:4], cue="鱼"), ask_later(POSTS[4:5])]
        longer = ask_later(POSTS[1:2], min_length=12)
    assert [reply.result().status_code for reply in replies] == [200, 500, 422, 200]
    assert texts(replies[0].result()) == list(map(str, loaded["s2sa"].respond(POSTS[1:3])))
    assert texts(longer.result()) == [loaded["s2sa"].respond(POSTS[1:2], min_length=12)[0].response]


def test_an_endpoint_that_is_down_is_tried_once_for_a_whole_batch(systems, ask_later):
    with systems["s2sa"].held():
        ask_later(POSTS[:1])
        assert systems["s2sa"].entered.wait(60)
        replies = [ask_later(["OFFLINE"]), ask_later(["OFFLINE"])]
    assert [reply.result().status_code for reply in replies] == [502, 502] and len(systems["s2sa"].batches) == 2


def test_a_client_that_leaves_frees_its_place_and_its_posts_are_not_decoded(client, url, systems, ask_later, capfd):
    connections = [HTTPConnection(url.removeprefix("http://")) for _ in range(2)]
    with systems["s2sa"].held():
        for length, connection in enumerate(connections, 1):  # the first is being decoded, the second waits
            connection.request("POST", "/respond", json.dumps({"posts": [POSTS[length]], "systems": ["s2sa"]}), JSON)
            wait_for_queue(client, length)
        staying = ask_later(POSTS[:1])
        for connection in connections:
            connection.close()
        wait_for_queue(client, 1)
    assert staying.result().status_code == 200 and queued(client) == 0
    assert systems["s2sa"].batches == [POSTS[1:2], POSTS[:1]] and capfd.readouterr().err == ""


def test_a_full_queue_refuses_without_waiting_and_batches_are_bounded(client, systems, ask_later):
    with systems["s2sa"].held():
        replies = [ask_later(POSTS[:1] * count, beam=4) for count in (1, 32, 33, 31, 3)]
        refused = ask(client, POSTS[:1])
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1") and "at most 100" in refused.text
    assert [len(texts(reply.result())) for reply in replies] == [1, 32, 33, 31, 3]
    assert list(map(len, systems["s2sa"].batches)) == [1, 63, 3, 33]
    assert ask(client, POSTS[:1]).status_code == 200


def test_what_is_wrong_or_too_large_is_refused_by_name_without_waiting(client, systems, ask_later):
    refused = [
        ({"posts": [""] * 65}, 422, "posts: List should have at most 64 items"),
        ({"posts": ["", "长" * 2001]}, 422, "posts[1]: String should have at most 2000 characters"),
        ({"posts": [""], "contexts": []}, 422, "contexts: must hold a list of turns for each of the 1 posts"),
        ({"posts": [""], "contexts": ["早"]}, 422, "contexts[0]: Input should be a valid list"),
        ({"posts": [""], "contexts": [[""] * 33]}, 422, "contexts[0]: List should have at most 32 items"),
        ({"posts": [""], "contexts": [["长" * 2001]]}, 422, "contexts[0][0]: String should have at most 2000"),
        ({"posts": [""], "beam": 51}, 422, "beam: Input should be less than or equal to 50"),
        ({"posts": [""], "beam": True}, 422, "beam: Input should be a valid integer"),
        ({"posts": [""], "temperature": float("nan")}, 422, "temperature: Input should be a finite number"),
        ({"posts": [""], "systems": ["gpt"]}, 422, "none named gpt. This server has cwdsv_base, s2sa"),
        ({"posts": ["\ud800"]}, 422, "posts[0]: Input should be a valid string"),
        ({"posts": [""], "\ud800": 1}, 422, ""),
        ({"posts": "早"}, 422, "posts: Input should be a valid list"),
        ({"post": ["早"]}, 422, "post: unknown key; did you mean posts?"),
        (["早"], 422, "the body must be an object"),
        (b"", 422, "the body must be an object"),
        (b'{"posts": [', 422, "the body is not JSON"),
        ('{"posts": ["早"]}'.encode("gb18030"), 400, ""),
        (b"[" * 100_000, 400, ""),
        (b" " * (2**20 + 1), 413, "over 1,048,576 bytes"),
        (iter([b" " * 2**16] * 17), 413, "over 1,048,576 bytes"),
    ]
    with systems["s2sa"].held():
        ask_later(POSTS[:1])
        for body, status, reason in refused:
            content = json.dumps(body) if isinstance(body, dict | list) else body
            reply = client.post("/respond", content=content, headers=JSON)
            assert reply.status_code == status and reason in reply.json()["detail"], reply.text
        assert (
            client.post("/respond", content='{"posts": []}', headers={"Content-Type": "text/plain"}).status_code == 415
        )


def test_a_choice_that_a_system_cannot_honour_is_refused_with_its_name(client):
    for options, start in [
        ({"cue": "鑫"}, "cwdsv_base: "),
        ({"cue": "鱼", "banned_words": ["鱼"]}, "cwdsv_base: "),
        ({"cue": "鱼", "systems": ["cwdsv_base", "dvs2s"]}, "dvs2s: "),
        ({"beam": 2, "n_best": 3}, "cwdsv_base: n_best"),
        ({"top_p": 2, "sampling": True}, "cwdsv_base: "),
    ]:
        reply = ask(client, POSTS[:1], **options)
        assert reply.status_code == 422 and reply.json()["detail"].startswith(start), reply.text
    assert queued(client) == 0


def test_only_local_names_are_served(client):
    hosts = {"localhost:80": 200, "[::1]:80": 200, "site.example": 400, "localhost.site.example": 400}
    assert {host: client.get("/health", headers={"Host": host}).status_code for host in hosts} == hosts


def test_plug_in_systems_are_served_with_their_contexts_and_keep_their_settings_private(project, systems, client):
    for name in ("Recite", "Commonest"):
        systems[name] = cueword.load(add_system(name, type=f"plugins.mine:{name}"))
    reply = ask(client, ["三", "四"], contexts=[["一", "二"], []], beam=2, likely_cues=1)
    assert texts(reply, "Recite") == ["一|二|三", "四"] and reply.json()["responses"]["Recite"][0]["score"] is None
    assert list(ask(client, ["三"], banned_words=["四"]).json()["responses"]) == list(systems)[:6]  # those that can ban
    assert "secret" not in (facts := client.get("/systems")).text and facts.json()[0]["defaults"]["beam"] == 3


def test_a_slow_system_without_a_model_holds_up_no_other(project, systems, client):
    slow = systems["slow"] = type(systems["s2sa"])(cueword.load(add_system("slow", type="plugins.mine:Recite")))
    with ThreadPoolExecutor(1) as pool, slow.held():
        waiting = pool.submit(ask, client, ["早"], systems=["slow"])
        assert slow.entered.wait(60)
        assert texts(ask(client, POSTS[:1], systems=["s2sa"])) and not waiting.done()
    assert texts(waiting.result(), "slow") == ["早"]


def test_a_server_that_others_can_reach_does_not_repeat_what_a_failing_system_said(systems):
    for hosts, quoted in [(["testserver"], True), (["*"], False)]:
        reply = ask(TestClient(make_app(systems, 100, hosts)), ["CRASH"], systems=["s2sa"])
        assert reply.status_code == 500 and "s2sa: it failed in conftest.py" in reply.text
        assert ("memory ran out" in reply.text) == quoted
