"""Routes that summarise the stored posts."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from starlette.responses import Response

from moodwire.errors import InvalidInput
from moodwire.posts.times import SECOND, format_time, now
from moodwire.topics.phrases import PhraseCounts, distinctive
from moodwire_services.gateway.filters import Filtered
from moodwire_services.gateway.summaries import Span, figures, grouped, volume
from moodwire_services.replica import Replica
from moodwire_services.store.alerts import find_alerts
from moodwire_services.store.selection import Selection, newest_first
from moodwire_services.store.tallies import tally
from moodwire_services.store.views import alert_view
from moodwire_services.web.answers import Json

_POSTS_COMPARED = 3_000
_MOST_RIVALS = 10
_MOST_GROUP_POINTS = 100_000

Limit = Annotated[int, Query(ge=1, le=500)]


def insight_routes(replica: Replica) -> APIRouter:
    router, database, lexicon = APIRouter(tags=["insights"]), replica.database, replica.model.lexicon

    @router.get("/v1/sentiment")
    def summary(
        filters: Filtered,
        interval: Annotated[str | None, Query(description="The series' step, such as 1m or 1h.")] = None,
        group_by: Literal["topic"] | None = None,
        limit: Annotated[int, Query(ge=1, le=500, description="Of groups, largest first.")] = 20,
    ) -> Response:
        """Counts by label, the mean score and a time series. With no range, over everything stored."""
        span = Span.of(database, filters.selection(database, whole_minutes=True), interval)
        tallies = tally(database, span.selection, span.interval)
        answer = {
            **span.covered(),
            **figures(tallies),
            "interval_seconds": span.interval // SECOND,
            "series": span.series(tallies),
        }
        if group_by:
            groups = sorted(
                grouped(tally(database, span.selection, span.interval, "topic")).items(), key=lambda g: -volume(g[1])
            )
            if len(groups[:limit]) * len(answer["series"]) > _MOST_GROUP_POINTS:
                raise InvalidInput(f"the groups' series may have {_MOST_GROUP_POINTS:,} points in all; widen interval")
            answer["groups"] = [
                {"topic": name, **figures(own), "series": span.series(own)} for name, own in groups[:limit]
            ]
        return Json(answer)

    @router.get("/v1/terms")
    def terms(filters: Filtered, limit: Limit = 20, against: Literal["rest", "rivals"] = "rest") -> Response:
        """The phrases that set a selection apart: from the rest of its time, or from the other watch terms."""
        span = Span.of(database, filters.selection(database))
        chosen = {post.seq: post for post in newest_first(database, span.selection, _POSTS_COMPARED)}
        inside = PhraseCounts((post.result["text"] for post in chosen.values()), lexicon)

        def others(selections: list[Selection]) -> PhraseCounts:
            each = 2 * _POSTS_COMPARED // max(len(selections), 1)
            found = (post for selection in selections for post in newest_first(database, selection, each))
            return PhraseCounts((post.result["text"] for post in found if post.seq not in chosen), lexicon)

        watched = [term.name.casefold() for term in replica.analyzer.featurizer.watchlist.terms]
        rival_topics = [name for name in watched if span.selection.topic not in (name, None)][:_MOST_RIVALS]
        if against == "rivals" and not rival_topics:
            raise InvalidInput("against=rivals needs a topic, and another watch term to compare it with")
        rivals = others([replace(span.selection, topic=name) for name in rival_topics])
        rest = rivals if against == "rivals" else others(_complement(span.selection))
        items: list[dict[str, Any]] = [
            {
                "term": inside.spelling(phrase),
                "count": inside.counts[phrase],
                "share": round(inside.share(phrase), 4),
                "rest_share": round(rest.share(phrase), 4),
                "rivals_share": round(rivals.share(phrase), 4) if rivals.posts else None,
            }
            for phrase in distinctive(inside, rest, lexicon, limit + 10)
            if not set(phrase) & _own_terms(span.selection)
        ]
        return Json({**span.covered(), "posts": inside.posts, "items": items[:limit]})

    def _own_terms(selection: Selection) -> set[str | None]:
        """A subject's own name sets its posts apart, and tells nobody anything."""
        return {term for _, term in lexicon.terms([selection.topic or ""])[0]}

    @router.get("/v1/status")
    def status() -> Response:
        """The range of time that has posts, and how many have ever been stored."""
        return Json(
            {**Span.of(database, Selection()).covered(), "now": format_time(now()), "stored": database.counter("posts")}
        )

    @router.get("/v1/alerts")
    def alerts(filters: Filtered, limit: Limit = 20) -> Response:
        """The turns in a watch term's mood, latest first, with the posts behind them."""
        return Json(
            {"items": [alert_view(database, row) for row in find_alerts(database, filters.selection(database), limit)]}
        )

    return router


def _complement(selection: Selection) -> list[Selection]:
    """The posts of the same time with another label or, where no label is chosen, all of that time."""
    whole = Selection(selection.since, selection.until)
    return (
        [whole]
        if selection.label is None
        else [replace(whole, label=other) for other in range(3) if other != selection.label]
    )
