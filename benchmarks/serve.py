"""Throughput of a real `cueword serve`: one client against many, each sending one post a request.

    python -m benchmarks.serve data/models/cwdsv_base

With --temperature they are sent as a chat front end sends them, to the first system, and each is drawn anew.
With --fairness it times a one-post request instead, on an idle server and beside the largest requests allowed.
The posts are test posts of the project in the current folder. The clients share the machine with the server.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from cueword.core.errors import plain_errors
from cueword.corpus.held_out import read_held_out
from cueword.server.messages import MAX_BEAM, MAX_POST_CHARACTERS, MAX_POSTS

Answers = dict[str, Any]  # by system


@contextmanager
def running_server(bundles: list[str]) -> Iterator[tuple[int, psutil.Process]]:
    command = [sys.executable, "-c", "from cueword.cli.main import main; main()", "serve", *bundles, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            assert server.stdout
            if not (port := re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline())):
                raise SystemExit("the server did not start")
            yield int(port[1]), psutil.Process(server.pid)
        finally:
            server.terminate()


def ask_all(
    port: int, posts: list[str], beam: int, clients: int, chat: dict[str, Any] | None = None
) -> tuple[float, list[Answers]]:
    """Posts a second, and the answers. Each client keeps its connection, and asks again once answered."""
    waiting, answers = enumerate(posts), {}

    def client(_: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for index, post in waiting:
                path, asked = "/respond", {"posts": [post], "beam": beam}
                if chat:
                    path, asked = "/v1/chat/completions", chat | {"messages": [{"role": "user", "content": post}]}
                connection.request("POST", path, json.dumps(asked).encode(), {"Content-Type": "application/json"})
                reply = connection.getresponse()
                if reply.status != 200:
                    raise SystemExit(f"the server answered {reply.status}: {reply.read().decode()}")
                answers[index] = {name: answer for name, (answer,) in json.load(reply).get("responses", {}).items()}

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    return len(posts) / (time.perf_counter() - start), [answers[index] for index in range(len(posts))]


def time_beside_largest(port: int, posts: list[str], beam: int) -> None:
    text = "".join(posts) * MAX_POST_CHARACTERS
    largest = {"beam": MAX_BEAM, "n_best": MAX_BEAM, "min_length": 29, "likely_cues": 50}
    largest_posts = [text[start : start + MAX_POST_CHARACTERS] for start in range(MAX_POSTS)]
    banned = [text[start] + chr(0x4E00 + start) * 99 for start in range(1000)]
    others: dict[str, dict[str, Any]] = {
        "idle": {"posts": []},
        "long posts": {"posts": largest_posts},
        "distinct openings": {"posts": largest_posts, "distinct_openings": True},
        "sampling": {"posts": largest_posts, "top_p": 0.99},
        "short posts, banned words": {"posts": list(islice(cycle(posts), MAX_POSTS)), "banned_words": banned},
    }
    print(f"seconds for one post on all systems, over {len(posts)} requests{'median':>20}{'worst':>8}")
    for title, other in others.items():
        with closing(HTTPConnection("127.0.0.1", port)) as connection:  # closing withdraws the request
            body = json.dumps(largest | other, ensure_ascii=False).encode()
            connection.request("POST", "/respond", body, {"Content-Type": "application/json"})
            waits = [1 / ask_all(port, [post], beam, 1)[0] for post in posts]
        print(f"{title:66}{median(waits):8.2f}{max(waits):8.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundles", nargs="+", metavar="MODEL_DIR")
    parser.add_argument("--posts", type=int, default=320)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--beam", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=3, help="one client and many take turns, and the median counts")
    parser.add_argument("--temperature", type=float)
    parser.add_argument("--fairness", action="store_true")
    arguments = parser.parse_args()

    distinct = read_held_out(Path("data/pairs"), "test").posts
    posts = list(islice(cycle(distinct), arguments.posts))
    chat = arguments.temperature and {"model": Path(arguments.bundles[0]).name, "temperature": arguments.temperature}
    with running_server(arguments.bundles) as (port, server):
        ask_all(port, posts, arguments.beam, arguments.clients)  # so that neither side meets cold caches
        if arguments.fairness:
            time_beside_largest(port, posts, arguments.beam)
            return

        def measure(clients: int) -> tuple[float, float, list[Answers]]:
            before = sum(server.cpu_times()[:2])
            rate, answers = ask_all(port, posts, arguments.beam, clients, chat)
            return rate, (sum(server.cpu_times()[:2]) - before) / len(posts), answers

        rounds = [[measure(clients) for clients in (1, arguments.clients)] for _ in range(arguments.rounds)]
    print(f"{len(posts)} posts, beam {arguments.beam}")
    for clients, side in zip((1, arguments.clients), zip(*rounds, strict=True), strict=True):
        rate, seconds = (median(each[place] for each in side) for place in (0, 1))
        print(f"{clients:3} at once: {rate:6.1f} posts/s, {1000 * seconds:5.1f} ms of the server's CPU time a post")
    if chat:
        return
    pairs = [
        (alone[name], shared[name])
        for (*_, from_one), (*_, from_many) in rounds
        for alone, shared in zip(from_one, from_many, strict=True)
        for name in alone
    ]
    same = sum(alone | {"score": 0} == shared | {"score": 0} for alone, shared in pairs)
    gap = max(abs((alone["score"] or 0) - (shared["score"] or 0)) for alone, shared in pairs)
    print(f"identical responses: {same} of {len(pairs)}; scores differ by at most {gap:.1e}")
    if same < len(pairs):
        raise SystemExit("the responses are NOT identical")


if __name__ == "__main__":
    with plain_errors():
        main()
