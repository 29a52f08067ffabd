"""The application that each service starts from."""

import time
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from moodwire.errors import InvalidInput
from moodwire_services import metrics
from moodwire_services.errors import Unavailable
from moodwire_services.replica import Replica
from moodwire_services.settings import ServiceSettings
from moodwire_services.web.answers import Json, refusal
from moodwire_services.web.guard import Guard
from moodwire_services.workers import Workers

_EXPLAINED = (InvalidInput, Unavailable, HTTPException, RequestValidationError)


def base_app(settings: ServiceSettings, replica: Replica, workers: Workers) -> FastAPI:
    app = FastAPI(title="moodwire", version=version("moodwire"), redoc_url=None, default_response_class=Json)
    app.state.express = {}
    app.add_middleware(_Express, routes=app.state.express)
    app.add_middleware(Guard, api_key=settings.api_key, read_key=settings.read_key)
    app.add_middleware(_Timing)
    for kind in _EXPLAINED:
        app.add_exception_handler(kind, _explain)

    @app.get("/healthz", tags=["operations"])
    async def healthz() -> Response:
        """The process is alive."""
        return Json({"status": "ok"})

    @app.get("/readyz", tags=["operations"])
    async def readyz() -> Response:
        """The store and the broker answer, and the head has caught up."""
        problems = dict(workers.problems)
        if not replica.caught_up:
            problems["head"] = "still learning the stored labels"
        if workers.stopping.is_set():
            problems["process"] = "stopping"
        # Open to all, so it names what is failing and leaves addresses and reasons to the log.
        return (
            Json({"status": "not ready", "failing": sorted(problems)}, 503) if problems else Json({"status": "ready"})
        )

    @app.get("/metrics", tags=["operations"], response_class=Response)
    async def prometheus() -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return app


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        return refusal(422, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()))
    if isinstance(error, Unavailable):
        return refusal(503, str(error), {"Retry-After": "2"})
    return refusal(422, str(error))


class _Express:
    """Calls a hot route's handler directly: FastAPI's routing costs as much as scoring a post."""

    def __init__(self, app: ASGIApp, routes: dict[tuple[str, str], APIRoute]) -> None:
        self._app, self._routes = app, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not (route := self._routes.get((scope["method"], scope["path"]))):
            return await self._app(scope, receive, send)
        scope["route"], request = route, Request(scope, receive)
        try:
            response = await route.endpoint(request)
        except _EXPLAINED as error:
            response = await _explain(request, error)
        await response(scope, receive, send)
        return None


class _Timing:
    """Pure ASGI: Starlette's own kind of middleware would cost more than the answer."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = scope.get("route")
                known = route is not None and scope["method"] in (getattr(route, "methods", None) or ())
                name = f"{scope['method']} {route.path}" if route and known else "other"
                metrics.REQUEST_SECONDS.labels(name, f"{message['status'] // 100}xx").observe(
                    time.perf_counter() - started
                )
            await send(message)

        await self._app(scope, receive, timed)
