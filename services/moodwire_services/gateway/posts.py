"""Routes that take posts in, and give stored posts back."""

import itertools
import secrets
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from moodwire.errors import InvalidInput
from moodwire.files.spreadsheets import csv_lines
from moodwire.posts.fields import checked_name
from moodwire.posts.post import Deletion, Event, Post, Refusal
from moodwire.posts.records import RecordReader
from moodwire.posts.times import format_time, now
from moodwire_services import metrics
from moodwire_services.gateway.batching import Batcher
from moodwire_services.gateway.bodies import MAX_ITEMS, POST_SCHEMA, documented, items_of, read_items
from moodwire_services.gateway.filters import Filtered
from moodwire_services.replica import Replica
from moodwire_services.store.posts import Arrival, store_arrivals
from moodwire_services.store.selection import cursor_of, get_post, newest_first
from moodwire_services.web.answers import Json

Inlet = Callable[[Sequence[Event]], None]  # returns once the events would survive a crash

_EXPORTED = ("id", "created_at", "text", "label", "score", "topic", "topic_id", "author", "repost_of", "model")


def post_routes(replica: Replica, reader: RecordReader, inlet: Inlet) -> APIRouter:
    router, database = APIRouter(tags=["posts"]), replica.database
    intake = Batcher[Event](inlet, threaded=True)

    @router.post("/v1/posts", status_code=202, openapi_extra=documented(items_of(POST_SCHEMA)))
    async def add_posts(request: Request) -> Response:
        """Takes posts, edits and deletions into the stream. A bad item has null for its id."""
        items, size = await read_items(request)
        # Ascending ids keep the store's index compact.
        fresh_ids = (f"{prefix}{n:03x}" for prefix in [f"{now():x}{secrets.token_hex(6)}"] for n in itertools.count())
        events: list[Event] = []
        ids: list[str | None] = []
        errors: list[dict[str, Any]] = []
        passed_over = 0
        for index, found in enumerate(map(reader, items)):
            passed_over += not found
            for event in found:
                if isinstance(event, Refusal):
                    errors.append({"index": index, "id": event.id, "error": event.error})
                    ids.append(None)
                else:
                    event.id = event.id or next(fresh_ids)
                    ids.append(event.id)
                    events.append(event)
        await intake.submit(events, size)
        metrics.POSTS_IN.labels("rest").inc(sum(isinstance(event, Post) for event in events))
        metrics.PASSED_OVER.inc(passed_over)
        return Json({"accepted": len(events), "ids": ids, "errors": errors, "passed_over": passed_over}, 202)

    @router.get("/v1/posts")
    def list_posts(
        filters: Filtered, limit: Annotated[int, Query(ge=1, le=MAX_ITEMS)] = 50, cursor: str | None = None
    ) -> Response:
        """Stored posts with their results, newest first. Pass `next` as `cursor` for the next page."""
        selection = filters.selection(database)
        page = list(newest_first(database, selection, limit + 1, cursor))
        since, until = (None if end is None else format_time(end) for end in (selection.since, selection.until))
        items = [orjson.Fragment(post.document) for post in page[:limit]]
        return Json(
            {"since": since, "until": until, "items": items, "next": cursor_of(page[-2]) if len(page) > limit else None}
        )

    @router.get("/v1/posts.csv", response_class=Response)
    def export_posts(filters: Filtered, limit: Annotated[int, Query(ge=1, le=10**9)] = 1_000_000) -> Response:
        """The same posts for a spreadsheet, in which none of them can run as a formula."""
        rows = (
            [post.result.get(name) for name in _EXPORTED]
            for post in newest_first(database, filters.selection(database), limit)
        )
        headers = {"Content-Disposition": 'attachment; filename="moodwire-posts.csv"'}
        return StreamingResponse(csv_lines(_EXPORTED, rows), media_type="text/csv", headers=headers)

    @router.get("/v1/posts/{post_id:path}")
    def one_post(post_id: str) -> Response:
        if not (post := get_post(database, _checked_id(post_id))):
            raise HTTPException(404, "no stored post has this id")
        return Response(post.document, media_type="application/json")

    @router.delete("/v1/posts/{post_id:path}", status_code=204)
    async def delete_post(post_id: str) -> Response:
        """Removes a post from the store and every count. A post that has not arrived yet will be dropped."""
        deletion = Deletion(_checked_id(post_id))
        await intake.submit([deletion], len(post_id))
        # Through Kafka it reaches `scored`; the caller must find it gone now, whatever the lag.
        await run_in_threadpool(store_arrivals, database, [Arrival(deletion, now())], [])
        return Response(status_code=204)

    return router


def _checked_id(post_id: str) -> str:
    if not (checked := checked_name(post_id, "id")):
        raise InvalidInput("the id is empty")
    return checked
