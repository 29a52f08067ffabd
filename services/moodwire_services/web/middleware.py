"""Pure ASGI middleware: Starlette's own kind would cost more than an answer."""

import time
from collections.abc import Mapping
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from moodwire.errors import InvalidInput
from moodwire_services.errors import Unavailable
from moodwire_services.runtime.metrics import Metrics
from moodwire_services.web.answers import refusal

EXPLAINED_ERRORS = (InvalidInput, Unavailable, HTTPException, RequestValidationError)


async def explain_error(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        return refusal(422, "; ".join(map(_describe_problem, error.errors())))
    if isinstance(error, Unavailable):
        return refusal(503, str(error), {"Retry-After": "2"})
    return refusal(422, str(error))


def _describe_problem(problem: Mapping[str, Any]) -> str:
    name = problem["loc"][-1]
    return f"this route takes no {name}" if problem["type"] == "extra_forbidden" else f"{name}: {problem['msg']}"


class HotRoutes:
    """Calls a hot route's handler directly: FastAPI's routing costs as much as scoring a post."""

    def __init__(self, app: ASGIApp, routes: Mapping[str, APIRoute]) -> None:
        """`routes` are by path. Each takes a POST, and has the request as its one needed argument."""
        self._app = app
        self._routes = routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_plain_post = scope["type"] == "http" and scope["method"] == "POST" and not scope["query_string"]
        route = self._routes.get(scope["path"]) if is_plain_post else None
        if route is None:
            await self._app(scope, receive, send)
            return
        scope["route"] = route
        request = Request(scope, receive)
        try:
            response = await route.endpoint(request)
        except EXPLAINED_ERRORS as error:
            response = await explain_error(request, error)
        await response(scope, receive, send)


class Timing:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._seconds = metrics.request_seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def send_timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                status = f"{message['status'] // 100}xx"
                self._seconds.labels(_route_name(scope), status).observe(time.perf_counter() - started)
            await send(message)

        await self._app(scope, receive, send_timed)


def _route_name(scope: Scope) -> str:
    """Never a path that a client made up, of which there is no end."""
    route = scope.get("route")
    is_known = scope["method"] in (getattr(route, "methods", None) or ())
    return f"{scope['method']} {route.path}" if route and is_known else "other"
