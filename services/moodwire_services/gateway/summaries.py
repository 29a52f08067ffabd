"""Shaping tallies into counts, means and time series."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, Field

from moodwire.posts.labels import CLASSES
from moodwire.posts.times import format_time
from moodwire_services.gateway.timeline import Extent, Timeline
from moodwire_services.store import periods
from moodwire_services.store.database import Database
from moodwire_services.store.dimensions import SKIPPED
from moodwire_services.store.selection import Selection
from moodwire_services.store.tables import SCORE_SCALE
from moodwire_services.store.tallies import Tally

Partial = Annotated[bool, Field(description="True if posts of this range have expired, and the answer needs them.")]


class Covered(BaseModel):
    """The range that an answer really counts."""

    since: str
    until: str
    partial: Partial


class Counts(BaseModel):
    negative: int
    neutral: int
    positive: int


class Figures(BaseModel):
    count: int
    counts: Counts
    skipped: int
    mean_score: float | None


class Point(Figures):
    start: str
    model_changed: Annotated[bool, Field(description="Whether another model or head took over in this step.")]


def has_expired_posts(database: Database, selection: Selection) -> bool:
    return periods.expired_until(database, selection.since, selection.until) is not None


def covered(database: Database, extent: Extent, *, needs_posts: bool = False) -> dict[str, Any]:
    """The fields of `Covered`."""
    is_partial = (needs_posts or extent.selection.needs_posts) and has_expired_posts(database, extent.selection)
    return {"since": format_time(extent.since), "until": format_time(extent.until), "partial": is_partial}


def figures(tallies: Iterable[Tally]) -> dict[str, Any]:
    """The fields of `Figures`."""
    counts = [0] * (len(CLASSES) + 1)  # SKIPPED indexes the last
    score_sum = 0
    for one in tallies:
        counts[one.label] += one.posts
        score_sum += one.score_sum
    scored = sum(counts) - counts[SKIPPED]
    return {
        "count": sum(counts),
        "counts": dict(zip(CLASSES, counts, strict=False)),
        "skipped": counts[SKIPPED],
        "mean_score": round(score_sum / scored / SCORE_SCALE, 4) if scored else None,
    }


def series(timeline: Timeline, tallies: Iterable[Tally], model_changes: Iterable[int]) -> list[dict[str, Any]]:
    """The fields of a `Point` for each step. `model_changes` are times."""
    by_place = defaultdict(list)
    for one in tallies:
        by_place[timeline.place_of(one.start)].append(one)
    changed = {timeline.place_of(moment) for moment in model_changes}
    return [
        {"start": format_time(start), **figures(by_place.get(place, ())), "model_changed": place in changed}
        for place, start in enumerate(timeline.starts)
    ]


def grouped(tallies: Iterable[Tally], place: int = 0) -> dict[Any, list[Tally]]:
    """By one of the columns that they were counted by."""
    groups = defaultdict(list)
    for one in tallies:
        groups[one.group[place]].append(one)
    return groups
