"""Routes for detected topics."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Path, Query
from starlette.exceptions import HTTPException
from starlette.responses import Response

from moodwire.posts.times import SECOND, format_time
from moodwire.posts.result import Result
from moodwire.topics.topic import TRENDING
from moodwire_services.gateway.filters import LARGEST_ID, Filtered
from moodwire_services.gateway.summaries import Span, figures, grouped, volume
from moodwire_services.replica import Replica
from moodwire_services.store.database import AnyRow
from moodwire_services.store.selection import newest_first
from moodwire_services.store.tallies import Tally, tally
from moodwire_services.store.topics import family, topic_rows
from moodwire_services.web.answers import Json

_SERIES_POINTS = 60
_POSTS_CONSIDERED = 40
_TYPICAL_POSTS = 3


def topic_routes(replica: Replica) -> APIRouter:
    router, database, lexicon = APIRouter(tags=["topics"]), replica.database, replica.model.lexicon

    def typical_posts(span: Span, ids: tuple[int, ...], terms: list[str]) -> list[Result]:
        """Looked up each time, so that a deleted post is never among them."""
        worth = {term: 1 / rank for rank, (_, term) in enumerate(lexicon.terms([" ".join(terms)])[0], 2) if term}
        recent = [
            post.result for post in newest_first(database, replace(span.selection, topic_ids=ids), _POSTS_CONSIDERED)
        ]
        words = lexicon.terms([result["text"] for result in recent])
        distinct = {
            frozenset(term for _, term in own if term): result for own, result in zip(words, recent, strict=True)
        }
        ranked = sorted(distinct, key=lambda held: -sum(worth.get(term, 0) for term in held) / (len(held) + 8))
        return [distinct[held] for held in ranked[:_TYPICAL_POSTS]]

    def view(row: AnyRow, span: Span, tallies: list[Tally], posts: bool = True) -> dict[str, Any]:
        terms, ids = orjson.loads(row.terms), tuple({one.group for one in tallies})
        return {
            "id": row.id,
            "name": row.name,
            "terms": terms,
            "live": row.live,
            "born_at": format_time(row.born_at),
            "trend": row.trend / 100,
            "trending": row.live and row.trend >= 100 * TRENDING,
            **figures(tallies),
            "series": span.series(tallies),
            "typical_posts": typical_posts(span, ids, terms) if ids and posts else [],
        }

    @router.get("/v1/topics")
    def topics(
        filters: Filtered,
        limit: Annotated[int, Query(ge=1, le=500)] = 50,
        sort: Literal["volume", "trend"] = "volume",
        faded: Annotated[bool, Query(description="Faded topics too; implied by since or until.")] = False,
        posts: Annotated[bool, Query(description="Whether to look up typical posts.")] = True,
    ) -> Response:
        """The topics of the selected posts."""
        span = Span.of(database, filters.selection(database, whole_minutes=True), points=_SERIES_POINTS)
        by_id = grouped(tally(database, span.selection, span.interval, "topic_id"))
        successors = {row.id: row.merged_into or row.id for row in topic_rows(database, by_id).values()}
        merged: dict[int, list[Tally]] = {}
        for topic_id, successor in successors.items():
            merged.setdefault(successor, []).extend(by_id[topic_id])
        rows = [
            row for row in topic_rows(database, merged).values() if row.live or faded or filters.since or filters.until
        ]
        rows.sort(key=lambda row: (sort == "trend" and row.trend < 100 * TRENDING, -volume(merged[row.id]), row.id))
        items = [view(row, span, merged[row.id], posts) for row in rows[:limit]]
        return Json({**span.covered(), "interval_seconds": span.interval // SECOND, "total": len(rows), "items": items})

    @router.get("/v1/topics/{id}")
    def topic(
        filters: Filtered, asked: Annotated[int, Path(alias="id", ge=1, le=LARGEST_ID)], interval: str | None = None
    ) -> Response:
        """One topic, live or faded. A merged id answers as its successor."""
        ids = family(database, asked)
        if not (row := topic_rows(database, ids[:1]).get(ids[0])):
            raise HTTPException(404, "no topic has this id")
        span = Span.of(database, replace(filters.selection(database, whole_minutes=True), topic_ids=ids), interval)
        described = view(row, span, tally(database, span.selection, span.interval, "topic_id"))
        return Json({**span.covered(), "interval_seconds": span.interval // SECOND, **described, "merged_ids": ids[1:]})

    return router
