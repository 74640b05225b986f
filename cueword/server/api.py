"""The routes: JSON for programs, and the page."""

import asyncio
import json
from collections.abc import Coroutine, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from cueword.core.errors import CuewordError
from cueword.server.batching import Batcher
from cueword.server.messages import Answers, Health, Question, SystemFacts
from cueword.server.refusals import REFUSALS, refuse_plainly
from cueword.systems.system import System

T = TypeVar("T")

_PAGE = Path(__file__).with_name("page")
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"}


def make_app(systems: Mapping[str, System], max_queued_posts: int, hosts: Sequence[str]) -> FastAPI:
    """`hosts` are the names that a request's Host header may hold; `*` allows any."""
    batcher = Batcher(systems, max_queued_posts)
    app: FastAPI = FastAPIOffline(title="cueword", version=version("cueword"), redoc_url=None)
    refuse_plainly(app)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.post("/respond", response_model=Answers, responses=REFUSALS)
    async def respond(question: Question, request: Request) -> Response:
        """Each system's response to each post. A response does not depend on what else is being decoded."""
        answers = await _while_connected(request, batcher.answer(question, _asked(question, systems)))
        lists = ",".join(f"{json.dumps(name)}:[{','.join(each)}]" for name, each in answers.items())
        return Response(f'{{"responses":{{{lists}}}}}', media_type="application/json")

    @app.get("/systems")
    async def loaded_systems() -> list[SystemFacts]:
        """In the order they were given to `cueword serve`."""
        return [SystemFacts.of(name, system) for name, system in systems.items()]

    @app.get("/health")
    async def health() -> Health:
        """Answers at once, however long the queue is."""
        return Health(queued_posts=batcher.queued_posts, max_queued_posts=max_queued_posts)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html", headers=_PAGE_HEADERS)

    return app


def _asked(question: Question, systems: Mapping[str, System]) -> list[str]:
    if question.systems is None:
        steering = question.cue is not None
        # Where none is steerable, the first system gives the reason.
        return [name for name, system in systems.items() if steering and system.steerable] or list(systems)
    for name in question.systems:
        if name not in systems:
            raise CuewordError(f"systems: there is none named {name}. This server has {', '.join(systems)}")
    return list(dict.fromkeys(question.systems))


async def _while_connected(request: Request, work: Coroutine[Any, Any, T]) -> T:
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
