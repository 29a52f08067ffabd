"""The filters that every query shares."""

import re
from typing import Annotated, Literal

from fastapi import Depends, Query
from pydantic import BaseModel, Field

from moodwire.errors import InvalidInput
from moodwire.posts.fields import checked_name
from moodwire.posts.times import MINUTE, now, parse_duration, parse_time
from moodwire.posts.labels import parse_label
from moodwire_services.store.database import Database
from moodwire_services.store.selection import Selection
from moodwire_services.store.topics import family

LARGEST_ID = 2**62
_MOST_WORDS = 20


class Filters(BaseModel):
    topic: Annotated[str | None, Field(description="A watch term, or a post's own topic.")] = None
    topic_id: Annotated[int | None, Field(ge=1, le=LARGEST_ID, description="A detected topic.")] = None
    label: Annotated[str | None, Field(description="negative, neutral or positive.")] = None
    reposts: Literal["include", "exclude", "only", "true", "false"] = "include"
    q: Annotated[str | None, Field(description='Any of these words or "quoted phrases", in the newest posts.')] = None
    window: Annotated[str | None, Field(description="Back from now, such as 15m, 2h or 7d.")] = None
    since: Annotated[str | None, Field(description="ISO 8601 or epoch time.")] = None
    until: Annotated[str | None, Field(description="Exclusive.")] = None

    def selection(self, database: Database, *, whole_minutes: bool = False) -> Selection:
        """Counts are kept by the minute, so a range for them is widened to `whole_minutes`."""
        since, until = _time(self.since, "since"), _time(self.until, "until")
        if self.window:
            if since is not None:
                raise InvalidInput("give window or since, not both")
            since = max((now() if until is None else until) - parse_duration(self.window), 0)
            until = (now() // MINUTE + 1) * MINUTE if until is None else until
        if since is not None and until is not None and since > until:
            raise InvalidInput("since must not be after until")
        if whole_minutes:
            since = since and since - since % MINUTE
            until = until and until + -until % MINUTE
        phrases = re.findall(r'"([^"]+)"|([^\s,]+)', checked_name(self.q, "q") or "")
        if len(phrases) > _MOST_WORDS:
            raise InvalidInput(f"q takes at most {_MOST_WORDS} words")
        return Selection(
            since,
            until,
            (checked_name(self.topic, "topic") or "").casefold() or None,
            family(database, self.topic_id) if self.topic_id else None,
            parse_label(self.label) if self.label else None,
            {"exclude": False, "false": False, "only": True}.get(self.reposts),
            tuple(quoted or word for quoted, word in phrases),
        )


def _time(written: str | None, field: str) -> int | None:
    if not written:
        return None
    # An unescaped "+01:00" arrives as " 01:00".
    written = re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)|(?<=\.\d{6}) (?=\d\d:?\d\d$)", "+", written)
    return 0 if written == "0" else parse_time(written, field)


async def _filters(filters: Annotated[Filters, Query()]) -> Filters:
    return filters


Filtered = Annotated[Filters, Depends(_filters)]
