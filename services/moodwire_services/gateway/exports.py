"""Routes that give stored posts as files."""

import tempfile
import threading
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import IO, Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from moodwire.files.spreadsheets import csv_lines, write_xlsx
from moodwire.posts.labels import CLASSES
from moodwire_services.gateway.filters import Filters
from moodwire_services.gateway.summaries import has_expired_posts
from moodwire_services.store.database import Database
from moodwire_services.store.finding import newest_first
from moodwire_services.store.stored import StoredResult, towards

_COLUMNS = (
    *("id", "created_at", "text", "label", "score", "topic", "topic_id", "author", "repost_of", "model"),
    *("lang", "emotion", "corrected", *(f"p_{name}" for name in CLASSES), "targets", "meta", "copy_of"),
)
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_PIECE_BYTES = 1 << 18


class ExportQuery(Filters):
    limit: Annotated[int, Field(ge=1, le=10**9)] = 1_000_000


def routes(database: Database) -> APIRouter:
    router = APIRouter(tags=["posts"])
    making_a_workbook = threading.Lock()  # one takes a core until it is whole

    def selected(query: ExportQuery, suffix: str) -> tuple[Iterator[dict[str, Any]], dict[str, str]]:
        """The rows, and the answer's headers."""
        selection = query.selection(database)
        posts = newest_first(database, selection, query.limit)
        headers = {
            "Content-Disposition": f'attachment; filename="moodwire-posts.{suffix}"',
            "Moodwire-Partial": str(has_expired_posts(database, selection)).lower(),
        }
        return (_row(towards(post.result, selection.topic)) for post in posts), headers

    @router.get("/v1/posts.csv", response_class=Response, responses=_file_of("text/csv"))
    def export_posts(query: Annotated[ExportQuery, Query()]) -> Response:
        """The posts for a spreadsheet, in which none can run as a formula. With `topic`, labels are towards it."""
        rows, headers = selected(query, "csv")
        lines = csv_lines(_COLUMNS, (list(row.values()) for row in rows))
        return StreamingResponse(lines, media_type="text/csv", headers=headers)

    @router.get("/v1/posts.xlsx", response_class=Response, responses=_file_of(_XLSX, format="binary"))
    def export_workbook(query: Annotated[ExportQuery, Query()]) -> Response:
        """The same as a workbook, where long ids keep their digits and text needs no apostrophe."""
        rows, headers = selected(query, "xlsx")
        if not making_a_workbook.acquire(blocking=False):
            raise HTTPException(429, "one workbook is made at a time", {"Retry-After": "5"})
        try:
            workbook = _workbook(rows)
        finally:
            making_a_workbook.release()
        return StreamingResponse(_pieces(workbook), media_type=_XLSX, headers=headers)

    return router


def _file_of(media_type: str, **schema: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {"schema": {"type": "string", **schema}}}}}


def _row(result: StoredResult) -> dict[str, Any]:
    row: dict[str, Any] = {name: result.get(name) for name in _COLUMNS}
    row |= {f"p_{name}": chance for name, chance in (result["probabilities"] or {}).items()}
    row["targets"] = row["targets"] or None
    return row


def _workbook(rows: Iterator[dict[str, Any]]) -> IO[bytes]:
    file = tempfile.TemporaryFile()  # noqa: SIM115 (_pieces closes it)
    dated = ({**row, "created_at": datetime.fromisoformat(row["created_at"])} for row in rows)
    with tempfile.TemporaryDirectory(prefix="moodwire-") as scratch:
        write_xlsx(file, _COLUMNS, (list(row.values()) for row in dated), Path(scratch))
    return file


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(_PIECE_BYTES):
            yield piece
