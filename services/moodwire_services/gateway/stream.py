"""Server-sent events. Each client reads the store at its own pace, so a slow one holds up nobody."""

import asyncio
import threading
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Header
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from moodwire_services.errors import Unavailable
from moodwire_services.gateway.filters import LARGEST_ID, Filtered
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import Database
from moodwire_services.store.finding import stored_between
from moodwire_services.store.selection import Selection

_MOST_CLIENTS = 100
_POSTS_A_READ = 500
_FURTHEST_BEHIND = 50_000
_POLL_SECONDS = 0.2
_POLLS_A_HEARTBEAT = 50
_EVENTS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {"schema": {"type": "string"}}}}}


def routes(database: Database, stopping: threading.Event) -> APIRouter:
    router, clients = APIRouter(tags=["posts"]), 0

    def read(selection: Selection, after: int) -> tuple[bytes, int]:
        newest = database.counter(Counter.POSTS)
        missed = max(newest - after - _FURTHEST_BEHIND, 0)
        last = min(after + missed + _POSTS_A_READ, newest)
        posts = stored_between(database, after + missed, last, selection) if last > after else []
        notice = b'event: skipped\ndata: {"posts": %d}\n\n' % missed if missed else b""
        return notice + b"".join(b"id: %d\ndata: %s\n\n" % (post.seq, post.document) for post in posts), last

    async def events(selection: Selection, after: int) -> AsyncIterator[bytes]:
        nonlocal clients
        clients, quiet_polls = clients + 1, _POLLS_A_HEARTBEAT
        try:
            while not stopping.is_set():
                chunk, last = await run_in_threadpool(read, selection, after)
                quiet_polls += 1
                if chunk or quiet_polls > _POLLS_A_HEARTBEAT:
                    quiet_polls = 0
                    yield chunk or b": waiting\n\n"
                if last - after < _POSTS_A_READ:
                    await asyncio.sleep(_POLL_SECONDS)
                after = last
        except Unavailable:
            return  # the client reconnects from its last id
        finally:
            clients -= 1

    @router.get("/v1/stream", response_class=Response, responses=_EVENTS)
    def stream_posts(
        filters: Filtered, last_event_id: Annotated[int | None, Header(ge=0, le=LARGEST_ID)] = None
    ) -> Response:
        """Each scored post as it is stored. `Last-Event-ID` resumes."""
        if clients >= _MOST_CLIENTS:
            raise HTTPException(429, f"a gateway serves at most {_MOST_CLIENTS} streams", {"Retry-After": "5"})
        after = database.counter(Counter.POSTS) if last_event_id is None else last_event_id
        selection = filters.selection(database)
        if not filters.until:  # a window ends now, and a stream goes on
            selection = replace(selection, until=None)
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        return StreamingResponse(events(selection, after), media_type="text/event-stream", headers=headers)

    return router
