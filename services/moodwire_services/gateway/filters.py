"""The parameters of queries. A route refuses any that its model lacks."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING, Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from fastapi import Depends, Query, Request
from pydantic import BaseModel, ConfigDict, Field, create_model

from moodwire.errors import InvalidInput
from moodwire.posts.fields import checked_name
from moodwire.posts.times import MINUTE, now, parse_duration, parse_time
from moodwire.text.search import parse_query
from moodwire.watch.terms import target_key
from moodwire_services.store.database import Database
from moodwire_services.store.dimensions import DIMENSIONS
from moodwire_services.store.selection import Selection
from moodwire_services.store.topics import family

LARGEST_ID = 2**62

_SPACE_FOR_PLUS = re.compile(r"(?<=:\d\d) (?=\d\d:?\d\d$)|(?<=\.\d{6}) (?=\d\d:?\d\d$)")
_DIMENSION_FILTERS = [(one.column, one.filter) for one in DIMENSIONS if one.filter]


async def _refuse_parameters(request: Request) -> None:
    if request.query_params:
        raise InvalidInput(f"this route takes no {next(iter(request.query_params))}")


NO_PARAMETERS = [Depends(_refuse_parameters)]


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid")


class TargetAndTime(Parameters):
    topic: Annotated[str | None, Field(description="A watch term, or a post's own topic.")] = None
    window: Annotated[str | None, Field(description="Back from now, such as 15m, 2h or 7d.")] = None
    since: Annotated[str | None, Field(description="ISO 8601 or epoch time.")] = None
    until: Annotated[str | None, Field(description="Exclusive.")] = None
    tz: Annotated[str | None, Field(description="An IANA zone, for days, weeks and times that name none.")] = None

    @property
    def zone(self) -> tzinfo:
        try:
            return ZoneInfo(self.tz) if self.tz else UTC
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InvalidInput("tz must be an IANA time zone, such as Europe/Berlin") from None

    def selection(self, database: Database) -> Selection:
        zone = self.zone
        since = _parse_moment(self.since, "since", zone)
        until = _parse_moment(self.until, "until", zone)
        if self.window:
            if since is not None:
                raise InvalidInput("give window or since, not both")
            since = max((now() if until is None else until) - parse_duration(self.window), 0)
            until = (now() // MINUTE + 1) * MINUTE if until is None else until
        if since is not None and until is not None and since > until:
            raise InvalidInput("since must not be after until")
        topic = checked_name(self.topic, "topic")
        return Selection(since, until, topic and target_key(topic))


if TYPE_CHECKING:
    _WithDimensions = TargetAndTime
else:
    _fields: dict[str, Any] = {
        declared.name: (str | None, Field(None, description=declared.description)) for _, declared in _DIMENSION_FILTERS
    }
    _WithDimensions = create_model("WithDimensions", __base__=TargetAndTime, **_fields)


class Filters(_WithDimensions):
    topic_id: Annotated[int | None, Field(ge=1, le=LARGEST_ID, description="A detected topic.")] = None
    q: Annotated[str | None, Field(description='All of these words, with "phrases", OR and -word.')] = None

    def selection(self, database: Database) -> Selection:
        values = {}
        for column, declared in _DIMENSION_FILTERS:
            if written := checked_name(getattr(self, declared.name), declared.name) or declared.default:
                values[column] = declared.parse(written)
        words = checked_name(self.q, "q")
        return replace(
            super().selection(database).having(**values),
            topic_ids=family(database, self.topic_id) if self.topic_id else None,
            query=parse_query(words) if words else None,
        )


Filtered = Annotated[Filters, Query()]


def _parse_moment(written: str | None, field: str, zone: tzinfo) -> int | None:
    if not written:
        return None
    if written == "0":
        return 0
    written = _SPACE_FOR_PLUS.sub("+", written)  # an unescaped "+01:00" arrives as " 01:00"
    moment = parse_time(written, field)
    if zone is not UTC and "-" in written:
        with suppress(ValueError):
            local = datetime.fromisoformat(written)
            if local.tzinfo is None:
                return max(round(1000 * local.replace(tzinfo=zone).timestamp()), 0)
    return moment
