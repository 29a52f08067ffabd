"""Routes for detected topics."""

from collections import defaultdict
from dataclasses import replace
from typing import Annotated, Any, Literal, TypeVar

import orjson
from fastapi import APIRouter, Path, Query, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import Response

from moodwire.errors import InvalidInput
from moodwire.models.router import Router
from moodwire.posts.fields import checked_name
from moodwire.posts.times import SECOND, format_time
from moodwire_services.gateway.bodies import read_json
from moodwire_services.gateway.filters import LARGEST_ID, NO_PARAMETERS, Filters
from moodwire_services.gateway.summaries import Covered, Figures, Point, covered, figures, grouped, series
from moodwire_services.gateway.timeline import Extent, Timeline
from moodwire_services.store import topic_edits
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.finding import newest_first
from moodwire_services.store.model_changes import changes_between
from moodwire_services.store.selection import Selection
from moodwire_services.store.stored import StoredResult
from moodwire_services.store.tallies import Tally, tally, volume
from moodwire_services.store.topics import name_of, successor_of, topic_rows
from moodwire_services.stream.labelling import first_problem
from moodwire_services.stream.languages import by_language
from moodwire_services.web.answers import Json
from moodwire_services.web.openapi import body_of

_SERIES_POINTS = 60
_POSTS_CONSIDERED = 40
_TYPICAL_POSTS = 3
_PADDING_TERMS = 8  # or a post of one word would be the most typical
_LONGEST_NAME = 80

TopicId = Annotated[int, Path(alias="id", ge=1, le=LARGEST_ID)]
Body = TypeVar("Body", bound=BaseModel)


class TopicListQuery(Filters):
    limit: Annotated[int, Field(ge=1, le=500)] = 50
    sort: Literal["volume", "trend"] = "volume"
    faded: Annotated[bool, Field(description="Faded topics too; implied by since or until.")] = False
    posts: Annotated[bool, Field(description="Whether to look up typical posts.")] = True


class TopicQuery(Filters):
    interval: str | None = None


class Topic(Figures):
    id: int
    name: str
    terms: list[str]
    live: bool
    born_at: str
    trend: float
    trending: bool
    muted: bool
    series: list[Point]
    typical_posts: list[StoredResult]


class TopicList(Covered):
    interval_seconds: int
    total: int
    items: list[Topic]


class OneTopic(Covered, Topic):
    interval_seconds: int
    merged_ids: list[int]


class TopicChange(BaseModel):
    """A field that is left out stays as it is."""

    model_config = ConfigDict(extra="forbid", strict=True)

    name: Annotated[str | None, Field(max_length=_LONGEST_NAME, description="Null brings its own name back.")] = None
    muted: bool = False


class TopicMerge(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    into: Annotated[int, Field(ge=1, le=LARGEST_ID, description="The topic whose id and name remain.")]


class EditedTopic(BaseModel):
    id: int
    name: str
    muted: bool
    merged_ids: list[int]


class _TopicViews:
    """The fields of a `Topic`, for the topics of one answer."""

    def __init__(self, database: Database, models: Router, extent: Extent, timeline: Timeline) -> None:
        self._database = database
        self._models = models
        self._selection = extent.selection
        self._timeline = timeline
        self._change_times = [change.at for change in changes_between(database, extent.since, extent.until)]

    def __call__(self, row: AnyRow, tallies: list[Tally], *, with_posts: bool = True) -> dict[str, Any]:
        terms = orjson.loads(row.terms)
        own_posts = replace(self._selection, topic_ids=tuple({one.group[0] for one in tallies}))
        return {
            "id": row.id,
            "name": name_of(row),
            "terms": terms,
            "live": row.live,
            "born_at": format_time(row.born_at),
            "trend": row.trend / 100,
            "trending": _is_trending(row),
            "muted": row.muted,
            **figures(tallies),
            "series": series(self._timeline, tallies, self._change_times),
            "typical_posts": self._typical_posts(own_posts, terms) if tallies and with_posts else [],
        }

    def _typical_posts(self, selection: Selection, terms: list[str]) -> list[StoredResult]:
        """Looked up each time, so that a deleted post is never among them."""
        recent = [post.result for post in newest_first(self._database, selection, _POSTS_CONSIDERED)]
        rated: dict[frozenset[str], tuple[float, int]] = {}  # by a post's terms, so that its copies count once
        for group in by_language(self._models, recent):
            topic_words, *posts_words = group.lexicon.terms([" ".join(terms), *group.texts])
            worth = {term: 1 / rank for rank, (_, term) in enumerate(topic_words, 2) if term}
            for place, words in zip(group.places, posts_words, strict=True):
                held = frozenset(term for _, term in words if term)
                typicality = sum(worth.get(term, 0) for term in held) / (len(held) + _PADDING_TERMS)
                rated[held] = (typicality, place)
        most_typical = sorted(rated.values(), key=lambda rating: -rating[0])[:_TYPICAL_POSTS]
        return [recent[place] for _, place in most_typical]


def routes(database: Database, models: Router) -> APIRouter:
    router = APIRouter(tags=["topics"])

    @router.get("/v1/topics", response_model=TopicList)
    def list_topics(query: Annotated[TopicListQuery, Query()]) -> Response:
        """The topics of the selected posts."""
        extent = Extent.of(database, query.selection(database))
        timeline = Timeline.of(extent, query.zone, points=_SERIES_POINTS)
        by_id = grouped(tally(database, extent.selection, timeline.grid, ("topic_id",)))
        by_successor: dict[int, list[Tally]] = defaultdict(list)
        for row in topic_rows(database, by_id).values():
            by_successor[row.merged_into or row.id] += by_id[row.id]

        wants_faded = query.faded or bool(query.since or query.until)
        rows = [row for row in topic_rows(database, by_successor).values() if row.live or wants_faded]
        rows = [row for row in rows if volume(by_successor[row.id])]
        if extent.selection.value("muted") == 0:  # as by default
            rows = [row for row in rows if not row.muted]
        rows.sort(key=lambda row: (-volume(by_successor[row.id]), row.id))
        if query.sort == "trend":
            rows.sort(key=_is_trending, reverse=True)
        view = _TopicViews(database, models, extent, timeline)
        items = [view(row, by_successor[row.id], with_posts=query.posts) for row in rows[: query.limit]]
        return Json(
            {
                **covered(database, extent),
                "interval_seconds": timeline.step // SECOND,
                "total": len(rows),
                "items": items,
            }
        )

    @router.get("/v1/topics/{id}", response_model=OneTopic)
    def get_topic(query: Annotated[TopicQuery, Query()], asked: TopicId) -> Response:
        """One topic, live or faded. A merged id answers as its successor."""
        row, ids = _successor(database, asked)
        if query.topic_id not in (None, *ids):
            raise InvalidInput("topic_id names another topic than the path does")
        extent = Extent.of(database, replace(query.selection(database), topic_ids=ids))
        timeline = Timeline.of(extent, query.zone, query.interval)
        tallies = tally(database, extent.selection, timeline.grid, ("topic_id",))
        topic = _TopicViews(database, models, extent, timeline)(row, tallies)
        return Json(
            {**covered(database, extent), "interval_seconds": timeline.step // SECOND, **topic, "merged_ids": ids[1:]}
        )

    @router.patch("/v1/topics/{id}", dependencies=NO_PARAMETERS, openapi_extra=body_of(TopicChange))
    async def change_topic(asked: TopicId, request: Request) -> EditedTopic:
        """Renames, mutes or unmutes a topic."""
        given = (await _read(request, TopicChange)).model_dump(exclude_unset=True)
        if "name" in given:
            given["given_name"] = checked_name((given.pop("name") or "").strip(), "name")
        if not given:
            raise InvalidInput("give name, muted or both")
        await run_in_threadpool(topic_edits.change, database, asked, given)
        return await run_in_threadpool(edited, asked)

    @router.post("/v1/topics/{id}/merge", dependencies=NO_PARAMETERS, openapi_extra=body_of(TopicMerge))
    async def merge_topic(asked: TopicId, request: Request) -> EditedTopic:
        """Counts this topic's past and future posts under another. It cannot be undone."""
        await run_in_threadpool(topic_edits.merge, database, asked, (await _read(request, TopicMerge)).into)
        return await run_in_threadpool(edited, asked)

    def edited(asked: int) -> EditedTopic:
        row, ids = _successor(database, asked)
        return EditedTopic(id=row.id, name=name_of(row), muted=row.muted, merged_ids=list(ids[1:]))

    return router


async def _read(request: Request, model: type[Body]) -> Body:
    body, _ = await read_json(request)
    try:
        return model.model_validate(body)
    except ValidationError as error:
        raise first_problem(error) from None


def _successor(database: Database, asked: int) -> tuple[AnyRow, tuple[int, ...]]:
    row, ids = successor_of(database, asked)
    if row is None:
        raise HTTPException(404, "no topic has this id")
    return row, ids


def _is_trending(row: AnyRow) -> bool:
    return bool(row.live and row.trending and not row.muted)
