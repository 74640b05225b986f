"""Turns a request that cannot be served into a status and one sentence: {"detail": "…"}, or as OpenAI's API has it."""

import traceback
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cueword.core.errors import CuewordError, DownloadError, suggestion
from cueword.server.batching import QueueFullError, SystemFaultError
from cueword.server.messages import MAX_BODY_BYTES, Question, Refusal

REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        413: f"The body is over {MAX_BODY_BYTES:,} bytes.",
        415: "The body is not sent as application/json.",
        422: "A value is wrong or over its limit, or a system cannot honour it.",
        500: "A system failed.",
        502: "The endpoint behind a system does not answer.",
        503: "The queue is full. /health gives its length and its limit.",
    }.items()
}
_FAULTS_NAMED, _MOST_QUOTED = 5, 300


class RefusalError(HTTPException):
    """`code` is OpenAI's word for the cause, by which its clients tell causes apart."""

    def __init__(self, status: int, reason: str, code: str) -> None:
        super().__init__(status, reason)
        self.code = code


def refuse_plainly(app: FastAPI, local: bool) -> None:
    """Only a `local` server repeats what a failing system said, since that may hold a password."""
    app.add_middleware(_limit_body)

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        return _refusal(request, error.status_code, error.detail, error.headers, getattr(error, "code", None))

    @app.exception_handler(CuewordError)
    async def impossible(request: Request, error: CuewordError) -> JSONResponse:
        return _refusal(request, 502 if isinstance(error, DownloadError) else 422, str(error))

    @app.exception_handler(QueueFullError)
    async def busy(request: Request, error: QueueFullError) -> JSONResponse:
        return _refusal(request, 503, str(error), {"Retry-After": "1"})

    @app.exception_handler(SystemFaultError)
    async def failed(request: Request, error: SystemFaultError) -> JSONResponse:
        traceback.print_exception(error.__cause__)
        said = str(error.__cause__)[:_MOST_QUOTED] if local else ""
        reason = f"{error}{said and f' ({said})'}. The server has printed the traceback"
        return _refusal(request, 500, reason, {"X-Should-Retry": "false"})

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        # FastAPI's own answer repeats the input, which may be a megabyte long or not encodable.
        if isinstance(error.body, bytes):
            return _refusal(request, 415, "send JSON with the header Content-Type: application/json")
        return _refusal(request, 422, "; ".join(map(_describe, error.errors()[:_FAULTS_NAMED])))


def _refusal(
    request: Request, status: int, reason: str, headers: Mapping[str, str] | None = None, code: str | None = None
) -> JSONResponse:
    reason = reason.encode(errors="backslashreplace").decode()
    if not request.url.path.startswith("/v1/"):
        return JSONResponse({"detail": reason}, status, headers)
    kind = "server_error" if status >= 500 else "invalid_request_error"
    error = {"message": reason, "type": kind, "param": None, "code": code}
    return JSONResponse({"error": error}, 400 if status == 422 else status, headers)


def _describe(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return f"the body is not JSON: {fault['ctx']['error']} (character {fault['loc'][-1]})"
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:50]}" for part in fault["loc"][1:])[1:]
    if fault["type"] == "extra_forbidden":
        return f"{key}: unknown key{suggestion(key, Question.model_fields)}"
    return f"{key}: {fault['msg']}" if key else "the body must be an object. /docs has an example"


def _limit_body(app: ASGIApp) -> ASGIApp:
    """Starlette's own limit answers in plain text and does not say what the limit is."""

    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, f"the body is over {MAX_BODY_BYTES:,} bytes. Send less at once")
            return message

        await app(scope, counting, send)

    return limited
