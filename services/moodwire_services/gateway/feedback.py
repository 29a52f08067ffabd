"""Routes that teach the head, and show what it has learnt."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Query, Request
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from moodwire.errors import InvalidInput
from moodwire.learning.labels import Label, read_label
from moodwire.posts.fields import checked_name
from moodwire.posts.times import format_time
from moodwire.posts.labels import CLASSES
from moodwire_services.gateway.batching import Batcher
from moodwire_services.gateway.bodies import MAX_ITEMS, documented, items_of, read_items
from moodwire_services.gateway.filters import LARGEST_ID
from moodwire_services.replica import Replica
from moodwire_services.store import feedback
from moodwire_services.store.database import AnyRow
from moodwire_services.store.selection import text_and_topic
from moodwire_services.web.answers import Json

_TEXT = {"type": "string"}
_SCHEMA = {
    "type": "object",
    "required": ["label"],
    "properties": {"text": _TEXT, "post_id": _TEXT, "topic": _TEXT, "label": {"enum": CLASSES}, "id": _TEXT},
}


def feedback_routes(replica: Replica) -> APIRouter:
    router, database, model = APIRouter(tags=["feedback"]), replica.database, replica.model

    def read_and_log(items: list[Any]) -> list[Label | str]:
        outcomes: list[Label | str] = []
        for item in items:
            try:
                outcomes.append(read_label(item, partial(text_and_topic, database), model.classes))
            except InvalidInput as error:
                outcomes.append(str(error))
        feedback.append_labels(database, [(label, None) for label in outcomes if isinstance(label, Label)])
        return outcomes

    intake = Batcher[Any](read_and_log, threaded=True)

    @router.post("/v1/feedback", status_code=202, openapi_extra=documented(items_of(_SCHEMA)))
    async def add_labels(request: Request) -> Response:
        """Logs the right label for a text or a stored post. A label sent twice is learnt once."""
        outcomes = await intake.submit(*await read_items(request))
        errors = [
            {"index": index, "error": outcome} for index, outcome in enumerate(outcomes) if isinstance(outcome, str)
        ]
        ids = [outcome.id if isinstance(outcome, Label) else None for outcome in outcomes]
        return Json({"accepted": len(ids) - len(errors), "ids": ids, "errors": errors}, 202)

    @router.get("/v1/feedback")
    def list_labels(
        limit: Annotated[int, Query(ge=1, le=MAX_ITEMS)] = 100, cursor: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0
    ) -> Response:
        """The labels that stand, oldest first."""
        rows = feedback.standing_labels(database, cursor, limit + 1)
        return Json(
            {"items": [_view(row) for row in rows[:limit]], "next": rows[-2].seq if len(rows) > limit else None}
        )

    @router.get("/v1/feedback.jsonl", response_class=Response)
    def export_labels() -> Response:
        """All of them, as a file that `moodwire train` reads."""

        def pages(after: int = 0) -> Iterator[bytes]:
            while rows := feedback.standing_labels(database, after, MAX_ITEMS):
                yield b"".join(orjson.dumps(_view(row), option=orjson.OPT_APPEND_NEWLINE) for row in rows)
                after = rows[-1].seq

        return StreamingResponse(pages(), media_type="application/jsonl")

    @router.delete("/v1/feedback/{label_id:path}", status_code=204)
    def retract(label_id: str) -> Response:
        """The head is learnt again without this label."""
        if not feedback.withdraw(database, checked_name(label_id, "id") or ""):
            raise HTTPException(404, "no standing label has this id")
        return Response(status_code=204)

    @router.post("/v1/model/reset", status_code=202)
    def reset() -> Response:
        """Withdraws every label, which gives back the base model exactly."""
        return Json({"withdrawn": feedback.withdraw(database, None)}, 202)

    @router.get("/v1/model")
    def describe() -> Response:
        """The model, and its accuracy on the labels, each scored just before it was learnt."""
        progress = replica.progress
        return Json(
            {
                "version": replica.analyzer.scorer.version,
                "fingerprint": model.fingerprint,
                "language": model.card["language"],
                "classes": model.classes,
                "labels_learnt": progress.learnt,
                "labels_held_back": progress.seen - progress.learnt,
                "holding_back": progress.held_back,
                "caught_up": replica.head_number >= database.counter(feedback.LOG),
                "accuracy": round(progress.head_right / progress.seen, 4) if progress.seen else None,
                "frozen_accuracy": round(progress.frozen_right / progress.seen, 4) if progress.seen else None,
                "snapshots": {"head": replica.head_number, "topics": replica.topics_number},
            }
        )

    return router


def _view(row: AnyRow) -> dict[str, Any]:
    return {
        "id": row.id,
        "text": row.text,
        "topic": row.topic,
        "label": CLASSES[row.label],
        "created_at": format_time(row.created_at),
    }
