"""OpenAI's own client, against a real server."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest

import cueword
from tests.server.test_api import wait_for_queue
from tests.systems.plugins import SOURCE, add_system

POST = "我在山买茶"
FAULTY = """

class Faulty(System):
    def generate(self, request):
        if request.posts == ["exit"]:
            raise SystemExit(3)
        return [{"known": "yes"}[post] for post in request.posts]
"""


@pytest.fixture
def client(url):
    local = openai.DefaultHttpxClient(trust_env=False)
    options = {"max_retries": 0, "http_client": local, "_strict_response_validation": True}
    with openai.OpenAI(base_url=f"{url}/v1", api_key="any", **options) as client:
        yield client


def user(content):
    return {"role": "user", "content": content}


def complete(client, *messages, model="s2sa", **options):
    return client.chat.completions.create(model=model, messages=list(messages or [user(POST)]), **options)


def contents(completion):
    return [choice.message.content for choice in completion.choices]


def test_each_system_is_a_model_and_answers_as_in_python_whole_or_streamed(client, loaded):
    assert [model.id for model in client.models.list()] == list(loaded)
    for name, system in loaded.items():
        (best,) = system.respond([POST], beam=4, n_best=4)  # more than the bundle's beam
        expected = [(each.response, "stop" if each.finished else "length") for each in (best, *best.alternatives)]
        with client.chat.completions.stream(model=name, messages=[user(POST)], n=4) as stream:
            streamed = stream.until_done().current_completion_snapshot
        for completion in (complete(client, model=name, n=4), streamed):
            assert [(choice.message.content, choice.finish_reason) for choice in completion.choices] == expected
            assert completion.model == client.models.retrieve(name).id == name


def test_a_front_ends_messages_become_a_post_and_its_context(project, systems, client):
    systems["recite"] = cueword.load(add_system("recite", type="plugins.mine:Recite"))
    parts = [{"type": "text", "text": "three"}, {"type": "text", "text": "four"}]
    messages = [{"role": "system", "content": "Be kind"}, user("one"), {"role": "assistant", "content": "two"}]
    messages += [user(parts), {"role": "assistant", "content": None}, user("five")]
    usual = {"temperature": 0.7, "top_p": 1, "frequency_penalty": 0, "max_tokens": 4096, "user": "me", "stop": None}
    assert contents(complete(client, *messages, model="recite", **usual)) == ["one|two|three four five"]

    long_chat = [{"role": ("user", "assistant")[turn % 2], "content": f"t{turn}"} for turn in range(101)]
    long_chat[99]["content"] = "x" + "答案" * 1000
    turns = contents(complete(client, *long_chat, model="recite"))[0].split("|")
    assert turns == [*(f"t{turn}" for turn in range(68, 99)), "答案" * 1000, "t100"]


def test_temperature_samples_anew_unless_there_is_a_seed_and_zero_searches(client, loaded):
    system = loaded["s2sa"]
    drawn = system.respond([POST], temperature=2, top_p=0.9, seed=5)[0].response
    assert contents(complete(client, temperature=2, top_p=0.9, seed=5)) == [drawn]
    assert len({contents(complete(client, temperature=2))[0] for _ in range(6)}) > 1
    assert contents(complete(client, temperature=0, top_p=0.9)) == [system.respond([POST])[0].response]


def test_chats_that_sample_share_a_batch_unless_they_would_be_drawn_alike(client, systems, url):
    with httpx.Client(base_url=url, trust_env=False) as health, ThreadPoolExecutor(5) as pool, systems["s2sa"].held():
        for waiting, post in enumerate("山海河海湖", 1):
            pool.submit(complete, client, user(post), temperature=0.7)
            wait_for_queue(health, waiting)
            assert systems["s2sa"].entered.wait(60)
    assert systems["s2sa"].batches == [["山"], ["海", "河", "湖"], ["海"]]


def test_a_response_ends_at_max_tokens_or_before_a_stop(client, loaded):
    options = {"temperature": 2, "seed": 5}
    (whole,) = loaded["s2sa"].respond([POST], **options)
    first, second, *_ = (step.text for step in whole.steps)
    (short,), (stopped,) = (complete(client, **options, **end).choices for end in ({"max_tokens": 1}, {"stop": second}))
    assert (short.message.content, short.finish_reason) == (first, "length")
    assert (stopped.message.content, stopped.finish_reason) == (whole.response.partition(second)[0], "stop")


def test_refusals_have_openais_shape(client, url):
    image = user([{"type": "image_url", "image_url": {"url": "data:,"}}])
    for options, status, code, reason in [
        ({"model": "gpt"}, 404, "model_not_found", "This server has cwdsv_base, s2sa"),
        ({"messages": [user("长" * 2001)], "stream": True}, 400, "context_length_exceeded", "2,001 characters"),
        ({"messages": [image]}, 400, None, "only text"),
        ({"messages": []}, 400, None, "the last must be the user's"),
        ({"messages": [user(" ")]}, 400, None, "hold some text"),
        ({"messages": [user(POST), {"role": "assistant", "content": "好"}]}, 400, None, "the user's"),
        ({"messages": [user(7)]}, 400, None, "messages[0].content: "),
        ({"n": 51}, 400, None, "n: Input should be less than or equal to 50"),
        ({"response_format": {"type": "json_object"}}, 400, None, "response_format.type: "),
        ({"messages": [user("x" * 2**20), user(POST)]}, 413, None, "over 1,048,576 bytes"),
    ]:
        with pytest.raises(openai.APIStatusError) as caught:
            client.chat.completions.create(**{"model": "s2sa", "messages": [user(POST)]} | options)
        error = caught.value
        assert (error.status_code, error.code, error.type) == (status, code, "invalid_request_error")
        assert reason in error.body["message"]
    with pytest.raises(openai.NotFoundError) as caught:
        client.embeddings.create(model="s2sa", input=POST)
    assert caught.value.type == "invalid_request_error"
    with pytest.raises(openai.BadRequestError):
        complete(client, extra_headers={"Host": "site.example"})
    body = b'{"model": "s2sa", "messages": [{"role": "user", "content": "\\ud800"}]}'
    for kind, status in [("application/json", 400), ("text/plain", 415)]:  # any web page may send the second
        reply = httpx.post(f"{url}/v1/chat/completions", content=body, headers={"Content-Type": kind}, trust_env=False)
        assert reply.status_code == status and reply.json()["error"]["message"]


def test_a_fault_in_a_plug_in_is_named_once_and_the_server_goes_on(project, systems, client, url, capfd):
    systems["mine"] = cueword.load(add_system("mine", SOURCE + FAULTY, type="plugins.mine:Faulty"))
    named = r"mine: it failed in mine\.py, line \d+, with KeyError \(\W*other\W*\)"
    with pytest.raises(openai.InternalServerError, match=named):
        complete(client.with_options(max_retries=2), user("other"), model="mine")
    assert capfd.readouterr().err.count("KeyError: 'other'") == 1
    reply = httpx.post(f"{url}/respond", json={"posts": ["exit"]}, trust_env=False, timeout=60)
    assert reply.status_code == 500 and "with SystemExit" in reply.json()["detail"]
    assert contents(complete(client, user("known"), model="mine")) == ["yes"]
