"""Routes for muted authors."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import Response

from moodwire.errors import InvalidInput
from moodwire.posts.fields import checked_name
from moodwire.posts.times import format_time
from moodwire_services.gateway.filters import NO_PARAMETERS
from moodwire_services.store import mutes
from moodwire_services.store.database import Database


class MutedAuthor(BaseModel):
    author: str
    muted_at: str


class SavedMute(MutedAuthor):
    posts: Annotated[int, Field(description="The author's posts so far, which have left the counts.")]


class MutedAuthorList(BaseModel):
    items: list[MutedAuthor]


def routes(database: Database) -> APIRouter:
    router = APIRouter(tags=["muted authors"], dependencies=NO_PARAMETERS)

    @router.get("/v1/muted-authors")
    def list_muted_authors() -> MutedAuthorList:
        """Latest first."""
        rows = mutes.muted(database)
        return MutedAuthorList(items=[MutedAuthor(author=row.name, muted_at=format_time(row.muted_at)) for row in rows])

    @router.put("/v1/muted-authors/{author:path}")
    def mute_author(author: str) -> SavedMute:
        """Leaves the past and future posts of this `author` or `author_id` out of queries, alerts and topics."""
        row, posts = mutes.mute(database, _checked_author(author))
        return SavedMute(author=row.name, muted_at=format_time(row.muted_at), posts=posts)

    @router.delete("/v1/muted-authors/{author:path}", status_code=204)
    def unmute_author(author: str) -> Response:
        """Brings all of the author's posts back."""
        if not mutes.unmute(database, _checked_author(author)):
            raise HTTPException(404, "no muted author has this name")
        return Response(status_code=204)

    return router


def _checked_author(written: str) -> str:
    name = checked_name(written.strip().removeprefix("@"), "author")
    if not name:
        raise InvalidInput("author must not be empty")
    return name
