"""Every error is an RFC 9457 problem. The errors of the engine and the store get their status here."""

import errno
import json
import logging
from collections.abc import Callable, Mapping
from functools import partial
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from evorules.errors import InputError, SizeError
from evorules.faults import describe
from evorules.remedies import Remedy
from evorules_store.errors import (
    UNAVAILABLE,
    ConflictError,
    DiskFullError,
    ForbiddenError,
    NotFoundError,
    QueueFullError,
    UnloggedError,
    cause,
)

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
STATUSES: dict[type[Exception], int] = {
    InputError: 422,
    SizeError: 413,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    QueueFullError: 429,
    UnloggedError: 503,
    DiskFullError: 507,
}
DATABASE_DOWN = "The database does not answer, or needs `evorules migrate`. Try again shortly."

_LONGEST_DETAIL = 4000

RefusalPage = Callable[[Request, int, str], Response]
"""Draws a status and its detail for a browser."""


class Problem(BaseModel):
    """`detail` says what is wrong, where, and what to do."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    remedies: tuple[Remedy, ...] = ()


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None, **members: object) -> Response:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    retry = {"Retry-After": "5"} if status in (429, 503) else {}
    # The standard encoder, because it can escape any text that a message quotes, even a lone surrogate.
    content = json.dumps({**body, "detail": detail[:_LONGEST_DETAIL], **members})
    return Response(content, status, {**retry, **(headers or {})}, MEDIA_TYPE)


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith("/v1/")


def answer_with_problems(app: FastAPI) -> None:
    for kind, status in STATUSES.items():
        app.exception_handler(kind)(partial(_refusal, status))
    for kind in set(UNAVAILABLE) - set(STATUSES):
        app.exception_handler(kind)(_database_down)
    app.exception_handler(OSError)(_disk_full)
    app.exception_handler(HTTPException)(_http_error)
    app.exception_handler(RequestValidationError)(_invalid_request)
    app.exception_handler(ClientDisconnect)(_cut_off)


async def _refusal(status: int, _: Request, error: Exception) -> Response:
    if remedies := getattr(error, "remedies", ()):
        return problem(status, str(error), remedies=[vars(remedy) for remedy in remedies])
    return problem(status, str(error))


async def _database_down(_: Request, error: Exception) -> Response:
    logger.warning("A request needed the database: %s", cause(error))
    return problem(503, DATABASE_DOWN)


async def _disk_full(_: Request, error: OSError) -> Response:
    if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        raise error
    logger.error("There is no room for an upload: %s", error.strerror)
    return problem(503, "The service has no room for this upload in its TMPDIR. Try again later, or send less.")


async def _http_error(_: Request, error: HTTPException) -> Response:
    return problem(error.status_code, error.detail, error.headers)


async def _invalid_request(_: Request, error: RequestValidationError) -> Response:
    # Each location begins with body, query, path or header.
    return problem(422, describe({**fault, "loc": fault["loc"][1:] or ["body"]} for fault in error.errors()) + ".")


async def _cut_off(_: Request, __: Exception) -> Response:
    return problem(400, "The connection closed before the whole body had come.")
