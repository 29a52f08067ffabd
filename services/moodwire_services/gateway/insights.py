"""Routes that summarise the stored posts."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from starlette.responses import Response

from moodwire.alerts.kinds import parse_kinds
from moodwire.errors import InvalidInput
from moodwire.learning.audit import Audit
from moodwire.posts.times import SECOND, format_time, now
from moodwire_services.gateway.audits import audited
from moodwire_services.gateway.filters import NO_PARAMETERS, Filters, TargetAndTime
from moodwire_services.gateway.summaries import Covered, Figures, Point, covered, figures, grouped, series
from moodwire_services.gateway.timeline import Extent, Timeline
from moodwire_services.store.alert_views import Alert, view_alert
from moodwire_services.store.alerts import find_alerts
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import Database
from moodwire_services.store.model_changes import changes_between
from moodwire_services.store.selection import Selection
from moodwire_services.store.tallies import Tally, tally, volume
from moodwire_services.web.answers import Json

_MOST_GROUP_POINTS = 100_000
_MOST_MODEL_CHANGES = 100


class SummaryQuery(Filters):
    interval: Annotated[str | None, Field(description="The series' step, such as 1m, 1h, 1d or 1w.")] = None
    group_by: Literal["topic"] | None = None
    limit: Annotated[int, Field(ge=1, le=500, description="Of groups, largest first.")] = 20


class Group(Figures):
    topic: str
    series: list[Point]


class ModelChange(BaseModel):
    at: str
    model: str


class Summary(Covered, Figures):
    languages: dict[str, int]
    emotions: dict[str, int]
    audited: Annotated[Audit | None, Field(description="The shares that people's reviews imply, with 95% intervals.")]
    interval_seconds: int
    series: list[Point]
    model_changes: Annotated[list[ModelChange], Field(description="The latest hundred.")]
    groups: list[Group] = Field(default_factory=list)


class Status(BaseModel):
    since: str
    until: str
    now: str
    stored: int


class AlertQuery(TargetAndTime):
    kind: Annotated[str, Field(description="all, or any of mood, volume and topic with commas between.")] = "all"
    limit: Annotated[int, Field(ge=1, le=500)] = 20


class AlertList(BaseModel):
    items: list[Alert]


def routes(database: Database) -> APIRouter:
    router = APIRouter(tags=["insights"])

    @router.get("/v1/sentiment", response_model=Summary)
    def summarise(query: Annotated[SummaryQuery, Query()]) -> Response:
        """Counts by label, the mean score and a time series. With no range, over everything stored."""
        extent = Extent.of(database, query.selection(database))
        timeline = Timeline.of(extent, query.zone, query.interval)
        tallies = tally(database, extent.selection, timeline.grid)
        by_kind = tally(database, extent.selection, by=("lang", "emotion"))
        changes = changes_between(database, extent.since, extent.until)
        change_times = [change.at for change in changes]
        summary = {
            **covered(database, extent),
            **figures(tallies),
            "languages": _volumes(grouped(by_kind, 0)),
            "emotions": _volumes(grouped(by_kind, 1)),
            "audited": audited(database, extent),
            "interval_seconds": timeline.step // SECOND,
            "series": series(timeline, tallies, change_times),
            "model_changes": [{"at": format_time(at), "model": model} for at, model in changes[-_MOST_MODEL_CHANGES:]],
        }
        if query.group_by:
            groups = _largest(grouped(tally(database, extent.selection, timeline.grid, ("topic",))))[: query.limit]
            if len(groups) * len(timeline.starts) > _MOST_GROUP_POINTS:
                raise InvalidInput(f"the groups' series may have {_MOST_GROUP_POINTS:,} points in all; widen interval")
            summary["groups"] = [
                {"topic": name, **figures(own), "series": series(timeline, own, change_times)} for name, own in groups
            ]
        return Json(summary)

    @router.get("/v1/status", dependencies=NO_PARAMETERS)
    def get_status() -> Status:
        """The range of time that has posts, and how many have ever been stored."""
        extent = Extent.of(database, Selection())
        stored = database.counter(Counter.POSTS) - database.counter(Counter.EDITS)
        return Status(
            since=format_time(extent.since), until=format_time(extent.until), now=format_time(now()), stored=stored
        )

    @router.get("/v1/alerts")
    def list_alerts(query: Annotated[AlertQuery, Query()]) -> AlertList:
        """Turns in mood, surges and breaking topics, latest first, with the posts behind them."""
        rows = find_alerts(database, query.selection(database), parse_kinds(query.kind, "kind"), query.limit)
        return AlertList(items=[view_alert(database, row) for row in rows])

    return router


def _largest(groups: dict[Any, list[Tally]]) -> list[tuple[Any, list[Tally]]]:
    """Largest first, without the empty ones and that of the posts that have no value."""
    named = [(name, tallies) for name, tallies in groups.items() if name and volume(tallies)]
    return sorted(named, key=lambda group: (-volume(group[1]), group[0]))


def _volumes(groups: dict[Any, list[Tally]]) -> dict[str, int]:
    return {name: volume(tallies) for name, tallies in _largest(groups)}
