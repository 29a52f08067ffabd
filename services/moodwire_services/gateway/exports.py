"""Routes that give stored posts as files."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field
from starlette.responses import Response, StreamingResponse

from moodwire.files.spreadsheets import csv_lines
from moodwire_services.gateway.filters import Filters
from moodwire_services.gateway.summaries import has_expired_posts
from moodwire_services.store.database import Database
from moodwire_services.store.finding import newest_first
from moodwire_services.store.stored import towards

_COLUMNS = (
    *("id", "created_at", "text", "label", "score", "topic", "topic_id", "author", "repost_of", "model"),
    *("lang", "emotion", "corrected"),
)
_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}


class ExportQuery(Filters):
    limit: Annotated[int, Field(ge=1, le=10**9)] = 1_000_000


def routes(database: Database) -> APIRouter:
    router = APIRouter(tags=["posts"])

    @router.get("/v1/posts.csv", response_class=Response, responses=_CSV)
    def export_posts(query: Annotated[ExportQuery, Query()]) -> Response:
        """The posts for a spreadsheet, in which none can run as a formula. With `topic`, labels are towards it."""
        selection = query.selection(database)
        results = (towards(post.result, selection.topic) for post in newest_first(database, selection, query.limit))
        rows = ([result.get(name) for name in _COLUMNS] for result in results)
        headers = {
            "Content-Disposition": 'attachment; filename="moodwire-posts.csv"',
            "Moodwire-Partial": str(has_expired_posts(database, selection)).lower(),
        }
        return StreamingResponse(csv_lines(_COLUMNS, rows), media_type="text/csv", headers=headers)

    return router
