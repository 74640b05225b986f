"""Turns a request that cannot be served into a status and one sentence: {"detail": "…"}."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cueword.core.errors import CuewordError, suggestion
from cueword.server.batching import QueueFullError
from cueword.server.messages import MAX_BODY_BYTES, Question, Refusal

REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        413: f"The body is over {MAX_BODY_BYTES:,} bytes.",
        415: "The body is not sent as application/json.",
        422: "A value is wrong or over its limit, or a system cannot honour it.",
        503: "The queue is full. /health gives its length and its limit.",
    }.items()
}
_FAULTS_NAMED = 5


def refuse_plainly(app: FastAPI) -> None:
    app.add_middleware(_limit_body)

    @app.exception_handler(CuewordError)
    async def impossible(request: Request, error: CuewordError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(QueueFullError)
    async def busy(request: Request, error: QueueFullError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 503, {"Retry-After": "1"})

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        # FastAPI's own answer repeats the input, which may be a megabyte long or not encodable.
        if isinstance(error.body, bytes):
            return JSONResponse({"detail": "send JSON with the header Content-Type: application/json"}, 415)
        return JSONResponse({"detail": "; ".join(map(_describe, error.errors()[:_FAULTS_NAMED]))}, 422)


def _describe(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return f"the body is not JSON: {fault['ctx']['error']} (character {fault['loc'][-1]})"
    key = "".join(f"[{part}]" if isinstance(part, int) else part[:50] for part in fault["loc"][1:])
    if fault["type"] == "extra_forbidden":
        return f"{key}: unknown key{suggestion(key, Question.model_fields)}"
    return f"{key}: {fault['msg']}" if key else 'the body must be an object such as {"posts": ["…"]}'


def _limit_body(app: ASGIApp) -> ASGIApp:
    """Starlette's own limit answers in plain text and does not say what the limit is."""

    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, f"the body is over {MAX_BODY_BYTES:,} bytes. Send fewer posts at once")
            return message

        await app(scope, counting, send)

    return limited
