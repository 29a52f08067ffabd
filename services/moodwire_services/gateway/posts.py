"""Routes that give stored posts back."""

from typing import Annotated

import orjson
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import Response

from moodwire.posts.fields import checked_name
from moodwire.posts.times import format_time
from moodwire_services.gateway.bodies import MAX_ITEMS
from moodwire_services.gateway.filters import NO_PARAMETERS, Filters
from moodwire_services.gateway.summaries import Partial, has_expired_posts
from moodwire_services.store import finding
from moodwire_services.store.database import Database
from moodwire_services.store.stored import StoredResult
from moodwire_services.web.answers import Json


class PostQuery(Filters):
    limit: Annotated[int, Field(ge=1, le=MAX_ITEMS)] = 50
    cursor: Annotated[str | None, Field(description="The `next` of the page before.")] = None


class PostPage(BaseModel):
    since: str | None
    until: str | None
    partial: Partial
    items: list[StoredResult]
    next: str | None


def routes(database: Database) -> APIRouter:
    router = APIRouter(tags=["posts"])

    @router.get("/v1/posts", response_model=PostPage)
    def list_posts(query: Annotated[PostQuery, Query()]) -> Response:
        """Stored posts with their results, newest first."""
        selection = query.selection(database)
        found = list(finding.newest_first(database, selection, query.limit + 1, query.cursor))
        page = found[: query.limit]
        return Json(
            {
                "since": None if selection.since is None else format_time(selection.since),
                "until": None if selection.until is None else format_time(selection.until),
                "partial": has_expired_posts(database, selection),
                "items": [orjson.Fragment(post.document) for post in page],
                "next": finding.cursor_of(page[-1]) if len(found) > len(page) else None,
            }
        )

    @router.get("/v1/posts/{post_id:path}", response_model=StoredResult, dependencies=NO_PARAMETERS)
    def get_post(post_id: str) -> Response:
        post = finding.get_post(database, checked_name(post_id, "id") or "")
        if post is None:
            raise HTTPException(404, "no stored post has this id")
        return Response(post.document, media_type="application/json")

    return router
