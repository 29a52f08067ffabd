"""Putting the gateway's routes and its page into an application."""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.routing import APIRoute
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

from moodwire.errors import InvalidInput

_PAGE = Path(__file__).parent / "page"
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "Cache-Control": "no-cache",
}


def add_routers(app: FastAPI, hot_router: APIRouter, routers: Iterable[APIRouter]) -> None:
    # A request gives up the GIL dozens of times, and waits this long for a busy worker each time.
    sys.setswitchinterval(0.0002)
    app.state.hot_routes.update({route.path: route for route in hot_router.routes if isinstance(route, APIRoute)})
    for router in (hot_router, *routers):
        app.include_router(router, dependencies=[Depends(_refuse_repeated_parameters)])
    app.mount("/static", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html", headers=_PAGE_HEADERS)


async def _refuse_repeated_parameters(request: Request) -> None:
    """FastAPI would take the last, and the answer would be about something else than was asked."""
    for name, count in Counter(name for name, _ in request.query_params.multi_items()).items():
        if count > 1:
            raise InvalidInput(f"{name} is given {count} times; it takes one value")
