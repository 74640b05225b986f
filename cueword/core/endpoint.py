"""Asks a model behind an OpenAI-compatible endpoint, and remembers what it said."""

import hashlib
import json
import os
import re
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from tqdm import tqdm

from cueword.core.errors import CuewordError, DownloadError
from cueword.core.limits import bounded

Request = Mapping[str, Any]  # the fields of a chat completion, less the model

_URL = re.compile(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[^\s?#@]*)?", re.ASCII)
_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")


@dataclass(frozen=True)
class EndpointSettings:
    url: str = ""
    model: str = ""
    revision: str = ""
    key_variable: str = ""
    options: dict[str, Any] = field(default_factory=lambda: {"temperature": 0, "max_tokens": 256})
    requests_per_minute: float = bounded(300.0, gt=0)
    concurrency: int = bounded(4, ge=1, le=64)
    retries: int = bounded(5, ge=0)
    timeout_seconds: float = bounded(120.0, gt=0)

    def __post_init__(self) -> None:
        """No message quotes a value, which may be a key in the wrong place."""
        if bool(self.url) != bool(self.model):
            raise ValueError("set both url and model, or neither")
        if self.url and not (_URL.fullmatch(self.url) and self.url.isprintable()):
            raise ValueError("url must be like http://127.0.0.1:8080/v1, with no password or query in it")
        if urlsplit(self.url).port == 0:  # which itself raises for one that is too high
            raise ValueError("the url's port is out of range")
        if not re.fullmatch(r"([A-Z_][A-Z0-9_]*)?", self.key_variable):
            raise ValueError("key_variable must be the name of an environment variable, in capitals, and not the key")
        if self.key_variable and self.url.startswith("http:") and not self.is_local:
            raise ValueError("url must start with https, or the key would travel unencrypted")
        if fixed := sorted(self.options.keys() & {"model", "messages", "stream"}):
            raise ValueError(f"options cannot set {', '.join(fixed)}")

    @property
    def is_local(self) -> bool:
        """On this machine, or at an address of a private network."""
        host = urlsplit(self.url).hostname or ""
        try:
            return host == "localhost" or ip_address(host).is_private
        except ValueError:
            return False


class Reply(NamedTuple):
    text: str
    finished: bool = True  # false if it was cut at max_tokens


class _RefusedError(CuewordError):
    """The server would not take a request as it was written."""


class Endpoint:
    """`where` is its section of params.yaml. `trial` is a request like the real ones, with no corpus text in it."""

    def __init__(self, settings: EndpointSettings, where: str, trial: Request) -> None:
        if not settings.url:
            raise CuewordError(f"{where}: set url and model")
        self._settings, self._where, self._trial = settings, where, trial
        self._turn, self._last_sent = threading.Lock(), float("-inf")
        self._works = False  # it has answered the trial

    def try_out(self) -> Reply:
        """The answer to the trial, which is never cached. It gives up soon, since the user is waiting to start."""
        with self._client() as client:
            return self._complete(client.with_options(max_retries=min(self._settings.retries, 1)), self._trial)

    def ask(self, requests: Sequence[Request], read: Callable[[Reply], Any], cache: Path | None) -> list[Any]:
        """`read` of each answer. The cache holds that, as JSON, under a hash of the request, and nothing else."""
        settings = self._settings
        asked = [settings.url.rstrip("/"), settings.model, settings.revision, settings.options]
        hashes = [hashlib.sha256(json.dumps([asked, each], sort_keys=True).encode()).hexdigest() for each in requests]
        with _answers(cache) as answers:
            missing = {key: each for key, each in zip(hashes, requests, strict=True) if key not in answers}
            if missing:
                self._ask_all(missing, lambda key, answer: answers.add(key, read(answer)))
            return [answers.get(key) for key in hashes]

    def _ask_all(self, requests: Mapping[str, Request], keep: Callable[[str, Reply], None]) -> None:
        with self._client() as client:
            if not self._works:
                self._complete(client, self._trial)  # no corpus text goes to a server that does not work
                self._works = True
            stopped = threading.Event()

            def ask_one(key: str) -> None:
                try:
                    if not stopped.is_set():
                        keep(key, self._answer(client, requests[key]))
                except Exception:
                    stopped.set()
                    raise

            with ThreadPoolExecutor(self._settings.concurrency) as pool:
                try:
                    done = as_completed([pool.submit(ask_one, key) for key in requests])
                    title, alone = f"Asking {self._settings.model}", len(requests) == 1
                    for each in tqdm(done, title, len(requests), unit="request", leave=False, delay=2, disable=alone):
                        each.result()
                finally:
                    stopped.set()  # the requests under way still end, and their answers are kept

    def _answer(self, client: Any, request: Request) -> Reply:
        """Empty if the server refuses this one text, as too long or against its rules."""
        try:
            return self._complete(client, request)
        except _RefusedError:
            self._complete(client, self._trial)  # it raises if the server now refuses everything
            return Reply("")

    def _complete(self, client: Any, request: Request) -> Reply:
        import openai

        settings, server = self._settings, f"{self._where}: {self._settings.url}"
        fields = {**request, **settings.options}
        try:
            done = client.chat.completions.create(
                model=settings.model, messages=fields.pop("messages"), extra_body=fields
            )
            choice = done.choices[0]
            whole = isinstance(choice.message.content, str) and choice.finish_reason != "content_filter"
            return Reply(choice.message.content if whole else "", choice.finish_reason != "length")
        except openai.APITimeoutError:
            raise DownloadError(f"{server} did not answer in time. Check it, or raise timeout_seconds") from None
        except openai.APIConnectionError:
            raise DownloadError(f"{server} cannot be reached. Start the server, or correct the url") from None
        except openai.APIStatusError as error:
            # A server's message may quote the request, so only the trial's is shown.
            raise self._fault(error.status_code, error.response.text if request is self._trial else "") from None
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
            raise CuewordError(f"{server} sent something that is no chat completion. Most urls end in /v1") from None

    def _fault(self, status: int, said: str) -> CuewordError:
        start = f"{self._where}: {self._settings.url} answered with status {status}."
        if status in (401, 403):  # these messages often quote a part of the key
            variable = self._settings.key_variable
            remedy = f"Check the key in {variable}" if variable else "Name the variable with its key in key_variable"
            return CuewordError(f"{start} {remedy}")
        said = said.replace(key, "[key]") if (key := self.key()) else said
        said = f" It said: {' '.join(said.split())[:300]!r}" if said else ""
        if status in (408, 429) or status >= 500:
            return DownloadError(f"{start} Try again later, or lower requests_per_minute. Answers are kept.{said}")
        if status in (400, 413, 422):
            return _RefusedError(f"{start} Check model, and what else the section has it send.{said}")
        return CuewordError(f"{start} Check model and url; most urls end in /v1, and no redirect is followed.{said}")

    def _client(self) -> Any:
        import openai  # slow to import, and most runs have no endpoint

        settings, key = self._settings, self.key()

        def before_sending(request: Any) -> None:
            """The client adds headers from OPENAI_* variables, which are meant for OpenAI. Retries come here too."""
            for name in [name for name in request.headers if name not in _HEADERS]:
                del request.headers[name]
            request.headers.update({"authorization": f"Bearer {key}"} if key else {})
            with self._turn:
                time.sleep(max(0, self._last_sent + 60 / settings.requests_per_minute - time.monotonic()))
                self._last_sent = time.monotonic()

        # Neither a redirect nor a proxy may take text that is meant for a local server elsewhere.
        http = openai.DefaultHttpxClient(
            event_hooks={"request": [before_sending]}, follow_redirects=False, trust_env=not settings.is_local
        )
        timeout = openai.Timeout(settings.timeout_seconds, connect=min(5, settings.timeout_seconds))
        return openai.OpenAI(
            base_url=settings.url, api_key="unused", max_retries=settings.retries, timeout=timeout, http_client=http
        )

    def key(self) -> str:
        if not (variable := self._settings.key_variable):
            return ""
        if not re.fullmatch(r"[!-~]+", key := os.environ.get(variable, "").strip()):
            fault = "holds characters that no key has" if key else "is not set"
            raise CuewordError(f"{self._where}.key_variable: the environment variable that it names {fault}")
        return key


class _Answers:
    """Each is on disk as soon as it comes. Several threads and processes may add to them."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._lock = database, threading.Lock()
        database.execute("CREATE TABLE IF NOT EXISTS answers_v1 (request TEXT PRIMARY KEY, answer TEXT)")

    def __contains__(self, key: str) -> bool:
        return self._row(key) is not None

    def get(self, key: str) -> Any:
        return json.loads(self._row(key)[0])

    def add(self, key: str, answer: Any) -> None:
        with self._lock:
            self._database.execute("INSERT OR IGNORE INTO answers_v1 VALUES (?, ?)", (key, json.dumps(answer)))

    def _row(self, key: str) -> Any:
        return self._database.execute("SELECT answer FROM answers_v1 WHERE request = ?", (key,)).fetchone()


@contextmanager
def _answers(file: Path | None) -> Iterator[_Answers]:
    if file and not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o600)  # an answer can tell what was asked
    try:
        connection = sqlite3.connect(file or ":memory:", timeout=60, isolation_level=None, check_same_thread=False)
        with closing(connection) as database:
            yield _Answers(database)
    except sqlite3.Error as error:
        raise CuewordError(f"{file}, the cache of answers: {error}. If it is damaged, delete it") from None
