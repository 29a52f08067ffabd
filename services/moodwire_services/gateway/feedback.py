"""Routes that take people's labels, hand out posts for review, and show what has been learnt."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from moodwire.errors import InvalidInput
from moodwire.models.card import Card
from moodwire.models.scorer import Scorer
from moodwire.posts.fields import checked_name
from moodwire.posts.labels import CLASSES, LabelName
from moodwire.posts.times import format_time
from moodwire_services.gateway.batching import Batcher
from moodwire_services.gateway.bodies import MAX_ITEMS, read_items
from moodwire_services.gateway.filters import LARGEST_ID, NO_PARAMETERS, Filters, Parameters
from moodwire_services.gateway.intake import ItemError
from moodwire_services.gateway.summaries import Covered, covered
from moodwire_services.gateway.timeline import Extent
from moodwire_services.store import draws, feedback
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.feedback import LoggedLabel
from moodwire_services.store.stored import StoredResult, towards
from moodwire_services.stream.followers import HeadFollower, TopicFollower
from moodwire_services.stream.labelling import LabelIn, LabelReader
from moodwire_services.web.openapi import body_of

_JSON_LINES: dict[int | str, dict[str, Any]] = {200: {"content": {"application/jsonl": {"schema": {"type": "string"}}}}}


class LabelsIn(BaseModel):
    items: Annotated[list[LabelIn], Field(max_length=MAX_ITEMS)]


class LabelsTaken(BaseModel):
    accepted: int
    ids: list[str | None]
    errors: list[ItemError]


class LabelQuery(Parameters):
    limit: Annotated[int, Field(ge=1, le=MAX_ITEMS)] = 100
    cursor: Annotated[int, Field(ge=0, le=LARGEST_ID)] = 0


class StandingLabel(BaseModel):
    id: str
    text: str
    topic: str | None
    label: LabelName
    post_id: str | None
    review: bool
    fair: Annotated[bool, Field(description="A review from the whole stream. Only these may move its shares.")]
    created_at: str

    @classmethod
    def of_row(cls, row: AnyRow) -> "StandingLabel":
        return cls.model_validate(
            row._asdict() | {"label": CLASSES[row.label], "created_at": format_time(row.created_at)}
        )


class LabelPage(BaseModel):
    items: list[StandingLabel]
    next: int | None


class ReviewQuery(Filters):
    limit: Annotated[int, Field(ge=1, le=MAX_ITEMS)] = 200


class ReviewSample(Covered):
    items: list[StoredResult]


class LabelsWithdrawn(BaseModel):
    withdrawn: int


class ModelInUse(BaseModel):
    version: str
    fingerprint: str
    languages: list[str]
    classes: list[str]


class ModelStatus(BaseModel):
    """The first four fields are of the first model, and the labels are of all the models together."""

    version: str
    fingerprint: str
    language: str
    classes: list[str]
    models: list[ModelInUse]
    labels_learnt: int
    labels_held_back: int
    holding_back: bool
    caught_up: bool
    reviews: Annotated[int, Field(description="How many labels the two accuracies rest on.")]
    accuracy: float | None
    frozen_accuracy: float | None
    snapshots: dict[str, int]


def routes(database: Database, read_labels: LabelReader) -> APIRouter:
    router = APIRouter(tags=["feedback"])

    def read_and_log(items: list[Any]) -> list[str | InvalidInput]:
        outcomes = read_labels(items)
        accepted = [(outcome, None) for outcome in outcomes if isinstance(outcome, LoggedLabel)]
        ids = iter(feedback.append_labels(database, accepted))
        return [outcome if isinstance(outcome, InvalidInput) else next(ids) for outcome in outcomes]

    batcher = Batcher[Any](read_and_log, threaded=True)

    @router.post("/v1/feedback", status_code=202, openapi_extra=body_of(LabelsIn), dependencies=NO_PARAMETERS)
    async def add_labels(request: Request) -> LabelsTaken:
        """Logs the right label for a text, or for a stored post, which it corrects. It replaces an earlier one."""
        outcomes = await batcher.submit(*await read_items(request))
        errors = [
            ItemError(index=at, error=str(one)) for at, one in enumerate(outcomes) if isinstance(one, InvalidInput)
        ]
        ids = [outcome if isinstance(outcome, str) else None for outcome in outcomes]
        return LabelsTaken(accepted=len(ids) - len(errors), ids=ids, errors=errors)

    @router.get("/v1/feedback")
    def list_labels(query: Annotated[LabelQuery, Query()]) -> LabelPage:
        """The labels that stand, oldest first."""
        rows = feedback.standing_labels(database, query.cursor, query.limit + 1)
        page = rows[: query.limit]
        return LabelPage(
            items=list(map(StandingLabel.of_row, page)), next=page[-1].seq if len(rows) > len(page) else None
        )

    @router.get("/v1/feedback.jsonl", response_class=Response, responses=_JSON_LINES, dependencies=NO_PARAMETERS)
    def export_labels() -> Response:
        """All of them, as a file that `moodwire teach` and `moodwire train` read."""

        def pages(after: int = 0) -> Iterator[str]:
            while rows := feedback.standing_labels(database, after, MAX_ITEMS):
                yield "".join(f"{StandingLabel.of_row(row).model_dump_json()}\n" for row in rows)
                after = rows[-1].seq

        return StreamingResponse(pages(), media_type="application/jsonl")

    @router.delete("/v1/feedback/{label_id:path}", status_code=204, dependencies=NO_PARAMETERS)
    def retract_label(label_id: str) -> Response:
        """Its post gets the model's verdict back, and the head is learnt again without it."""
        if not feedback.retract(database, checked_name(label_id, "id") or ""):
            raise HTTPException(404, "no standing label has this id")
        return Response(status_code=204)

    @router.get("/v1/review")
    def draw_for_review(query: Annotated[ReviewQuery, Query()], response: Response) -> ReviewSample:
        """A random sample of the selection. Label its posts in order, with `"review": true`."""
        response.headers["Cache-Control"] = "no-store"
        asked = query.selection(database)
        extent = Extent.of(database, asked)
        # An open end stays open, so that the draw serves whichever range later holds these posts.
        selection = replace(asked, since=asked.since and extent.since, until=asked.until and extent.until)
        items = [towards(post.result, selection.topic) for post in draws.draw(database, selection, query.limit)]
        return ReviewSample(**covered(database, extent, needs_posts=True), items=items)

    return router


def model_routes(
    database: Database, cards: Sequence[Card], scorer: Scorer, heads: HeadFollower, topics: TopicFollower
) -> APIRouter:
    router = APIRouter(tags=["feedback"], dependencies=NO_PARAMETERS)

    @router.post("/v1/model/reset", status_code=202)
    def reset_model() -> LabelsWithdrawn:
        """Withdraws every label, which gives back the base models exactly and undoes every correction."""
        return LabelsWithdrawn(withdrawn=feedback.reset(database))

    @router.get("/v1/model")
    def get_model() -> ModelStatus:
        """The models, and their accuracy on reviews, each scored before it was learnt."""
        place_in_log = heads.place_in_log  # read first, so that the rest is at least as new
        progress = heads.progress
        models = [
            ModelInUse(
                version=scorer.version(card),
                fingerprint=card.fingerprint,
                languages=list(card.languages),
                classes=list(card.classes),
            )
            for card in cards
        ]
        return ModelStatus(
            version=models[0].version,
            fingerprint=models[0].fingerprint,
            language=models[0].languages[0],
            classes=models[0].classes,
            models=models,
            labels_learnt=progress.learnt,
            labels_held_back=progress.held_back,
            holding_back=progress.holding_back,
            caught_up=place_in_log >= database.counter(Counter.FEEDBACK),
            reviews=progress.fair,
            accuracy=progress.accuracy and round(progress.accuracy, 4),
            frozen_accuracy=progress.frozen_accuracy and round(progress.frozen_accuracy, 4),
            snapshots={"head": place_in_log, "topics": topics.number},
        )

    return router
