"""Putting the gateway's routes together."""

import sys
from pathlib import Path

from fastapi import FastAPI
from fastapi.routing import APIRoute
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

from moodwire.posts.records import RecordReader
from moodwire_services.gateway.feedback import feedback_routes
from moodwire_services.gateway.insights import insight_routes
from moodwire_services.gateway.posts import Inlet, post_routes
from moodwire_services.gateway.scoring import scoring_routes
from moodwire_services.gateway.stream import stream_routes
from moodwire_services.gateway.topics import topic_routes
from moodwire_services.gateway.watch import watch_routes
from moodwire_services.replica import Replica
from moodwire_services.workers import Workers

_PAGE = Path(__file__).parent / "page"
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "Cache-Control": "no-cache",
}


def add_gateway(app: FastAPI, replica: Replica, workers: Workers, reader: RecordReader, inlet: Inlet) -> None:
    # A request gives up the GIL dozens of times, and waits this long for a busy worker each time.
    sys.setswitchinterval(0.0002)
    scoring = scoring_routes(replica, reader)
    app.state.express.update({("POST", route.path): route for route in scoring.routes if isinstance(route, APIRoute)})
    for router in (
        scoring,
        post_routes(replica, reader, inlet),
        insight_routes(replica),
        topic_routes(replica),
        watch_routes(replica),
        feedback_routes(replica),
        stream_routes(replica.database, workers.stopping),
    ):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html", headers=_PAGE_HEADERS)
