"""The routes: JSON for programs, and the page."""

import asyncio
import json
import time
from collections.abc import Coroutine, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from string import Template
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from cueword.core.errors import CuewordError
from cueword.server import completions, messages
from cueword.server.batching import Batcher
from cueword.server.facts import SystemFacts, choices_of
from cueword.server.messages import Answers, Health, Question
from cueword.server.refusals import REFUSALS, RefusalError, refuse_plainly
from cueword.systems.system import System

_PAGE = Path(__file__).with_name("page")
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"}


def make_app(systems: Mapping[str, System], max_queued_posts: int, hosts: Sequence[str]) -> FastAPI:
    """`hosts` are the names that a request's Host header may hold; `*` allows any."""
    batcher, started = Batcher(systems, max_queued_posts), int(time.time())
    app: FastAPI = FastAPIOffline(title="cueword", version=version("cueword"), redoc_url=None)
    refuse_plainly(app, local="*" not in hosts)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    app.mount("/page", _FreshFiles(directory=_PAGE))

    @app.post("/respond", response_model=Answers, responses=REFUSALS)
    async def respond(question: Question, request: Request) -> Response:
        """Each system's response to each post. A response does not depend on what else is being decoded."""
        answers = await _while_connected(request, batcher.answer(question, _asked(question, systems)))
        lists = ",".join(f"{json.dumps(name)}:[{','.join(each)}]" for name, each in answers.items())
        return Response(f'{{"responses":{{{lists}}}}}', media_type="application/json")

    @app.get("/systems")
    async def loaded_systems() -> list[SystemFacts]:
        """In the order they were given to `cueword serve`."""
        return [SystemFacts.of(name, system, started) for name, system in systems.items()]

    @app.post("/v1/chat/completions", responses=completions.REPLIES)
    async def chat_completions(chat: completions.Chat, request: Request) -> Response:
        """OpenAI's API, for chat front ends. A model is a system, and the last message is the post."""
        system = _model(chat.model, systems)
        work = batcher.answer(chat.question(system), [chat.model], chat.draws_anew(system))
        (answer,) = (await _while_connected(request, work))[chat.model]
        return chat.reply(json.loads(answer))

    @app.get("/v1/models")
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": [await model(name) for name in systems]}

    @app.get("/v1/models/{name}", responses=completions.REPLIES)
    async def model(name: str) -> dict[str, Any]:
        _model(name, systems)
        return {"id": name, "object": "model", "created": started, "owned_by": "cueword"}

    @app.get("/health")
    async def health() -> Health:
        """Answers at once, however long the queue is."""
        return Health(queued_posts=batcher.queued_posts, max_queued_posts=max_queued_posts)

    @app.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        template = Template((_PAGE / "index.html").read_text(encoding="utf-8"))
        return HTMLResponse(template.substitute(vars(messages)), headers=_PAGE_HEADERS)  # for the limits

    return app


class _FreshFiles(StaticFiles):
    """Else a browser may go on running the last version's scripts against this one's page."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


def _asked(question: Question, systems: Mapping[str, System]) -> list[str]:
    if question.systems is None:
        needed = set(question.given()) - {"beam", "n_best"}  # a system without these ignores them
        # Where none has them all, the first system gives the reason.
        return [name for name, system in systems.items() if needed.issubset(choices_of(system))] or list(systems)
    for name in question.systems:
        if name not in systems:
            raise CuewordError(f"systems: {_none_named(name, systems)}")
    return list(dict.fromkeys(question.systems))


def _model(name: str, systems: Mapping[str, System]) -> System:
    if name not in systems:
        raise RefusalError(404, f"model: {_none_named(name, systems)}", "model_not_found")
    return systems[name]


def _none_named(name: str, systems: Mapping[str, System]) -> str:
    return f"there is none named {name}. This server has {', '.join(systems)}"


async def _while_connected[T](request: Request, work: Coroutine[Any, Any, T]) -> T:
    """Give up the work if its client leaves. The body has been read, so the only message left is that it has."""
    working, leaving = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise HTTPException(499, "the client has left")
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()
