"""The application that each service starts from."""

from collections.abc import Callable
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.responses import PlainTextResponse, Response

from moodwire_services.runtime.metrics import Metrics
from moodwire_services.runtime.settings import ServiceSettings
from moodwire_services.runtime.workers import Workers
from moodwire_services.web.answers import Json, Probe
from moodwire_services.web.guard import Guard
from moodwire_services.web.middleware import EXPLAINED_ERRORS, HotRoutes, Timing, explain_error
from moodwire_services.web.openapi import ERROR_RESPONSES, complete_openapi


def base_app(settings: ServiceSettings, metrics: Metrics, workers: Workers, has_heads: Callable[[], bool]) -> FastAPI:
    app = FastAPIOffline(
        title="moodwire",
        version=version("moodwire"),
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"validatorUrl": None},  # or the page would send its address to swagger.io
        responses=ERROR_RESPONSES,
        generate_unique_id_function=lambda route: route.name,
    )
    complete_openapi(app)
    app.state.hot_routes = {}
    app.add_middleware(HotRoutes, routes=app.state.hot_routes)
    app.add_middleware(Guard, api_key=settings.api_key, read_key=settings.read_key)
    app.add_middleware(Timing, metrics=metrics)
    for kind in EXPLAINED_ERRORS:
        app.add_exception_handler(kind, explain_error)

    @app.get("/healthz", tags=["operations"], response_model=Probe)
    async def healthz() -> Response:
        """The process is alive."""
        return Json({"status": "ok"})

    @app.get("/readyz", tags=["operations"], response_model=Probe, responses={503: {"model": Probe}})
    async def readyz() -> Response:
        """The store and the broker answer, and the heads have caught up."""
        # Open to all, so it names what is failing and leaves addresses and reasons to the log.
        failing = set(workers.problems)
        if not has_heads():
            failing.add("head")
        if workers.stopping.is_set():
            failing.add("process")
        return Json({"status": "not ready", "failing": sorted(failing)}, 503) if failing else Json({"status": "ready"})

    @app.get("/metrics", tags=["operations"], response_class=PlainTextResponse)
    async def prometheus_metrics() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return app
