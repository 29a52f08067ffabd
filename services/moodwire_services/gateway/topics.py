"""Routes for detected topics."""

from collections import defaultdict
from dataclasses import replace
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Path, Query
from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.responses import Response

from moodwire.errors import InvalidInput
from moodwire.models.router import Router
from moodwire.posts.times import SECOND, format_time
from moodwire.topics.topic import TRENDING
from moodwire_services.gateway.filters import LARGEST_ID, Filters
from moodwire_services.gateway.summaries import Covered, Figures, Point, covered, figures, grouped, series
from moodwire_services.gateway.timeline import Extent, Timeline
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.finding import newest_first
from moodwire_services.store.model_changes import changes_between
from moodwire_services.store.selection import Selection
from moodwire_services.store.stored import StoredResult
from moodwire_services.store.tallies import Tally, tally, volume
from moodwire_services.store.topics import family, topic_rows
from moodwire_services.stream.languages import by_language
from moodwire_services.web.answers import Json

_SERIES_POINTS = 60
_POSTS_CONSIDERED = 40
_TYPICAL_POSTS = 3
_PADDING_TERMS = 8  # or a post of one word would be the most typical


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
    series: list[Point]
    typical_posts: list[StoredResult]


class TopicList(Covered):
    interval_seconds: int
    total: int
    items: list[Topic]


class OneTopic(Covered, Topic):
    interval_seconds: int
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
            "name": row.name,
            "terms": terms,
            "live": row.live,
            "born_at": format_time(row.born_at),
            "trend": row.trend / 100,
            "trending": _is_trending(row),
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
    def get_topic(
        query: Annotated[TopicQuery, Query()], asked: Annotated[int, Path(alias="id", ge=1, le=LARGEST_ID)]
    ) -> Response:
        """One topic, live or faded. A merged id answers as its successor."""
        ids = family(database, asked)
        row = topic_rows(database, ids[:1]).get(ids[0])
        if row is None:
            raise HTTPException(404, "no topic has this id")
        if query.topic_id not in (None, *ids):
            raise InvalidInput("topic_id names another topic than the path does")
        extent = Extent.of(database, replace(query.selection(database), topic_ids=ids))
        timeline = Timeline.of(extent, query.zone, query.interval)
        tallies = tally(database, extent.selection, timeline.grid, ("topic_id",))
        topic = _TopicViews(database, models, extent, timeline)(row, tallies)
        return Json(
            {**covered(database, extent), "interval_seconds": timeline.step // SECOND, **topic, "merged_ids": ids[1:]}
        )

    return router


def _is_trending(row: AnyRow) -> bool:
    return bool(row.live and row.trend >= 100 * TRENDING)
