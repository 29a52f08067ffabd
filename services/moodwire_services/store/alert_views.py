"""Alerts as the API and the webhook give them. Posts and topics' names are looked up, so no erased word is shown."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import orjson
from pydantic import BaseModel, Field

from moodwire.alerts.kinds import AlertKind
from moodwire.posts.labels import NEGATIVE
from moodwire.posts.times import DAY, MINUTE, format_time
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.dimensions import SKIPPED
from moodwire_services.store.finding import newest_first
from moodwire_services.store.selection import Selection
from moodwire_services.store.stored import StoredResult, towards
from moodwire_services.store.tallies import tally, volume
from moodwire_services.store.topics import name_of, successor_of

_POSTS_AN_ALERT = 5
_POSTS_CONSIDERED = 200


class _AnyAlert(BaseModel):
    id: int
    topic: Annotated[str, Field(description="The name of the watch term or detected topic.")]
    since: str
    until: str
    count: int
    p_value: float
    lasted_until: str
    raised_at: str
    posts: list[StoredResult]


class MoodAlert(_AnyAlert):
    """A rise in a watch term's negative share. Its figures are of the model's labels before any feedback."""

    kind: Literal["mood"]
    negative_share: float
    baseline_share: float

    def headline(self) -> str:
        return f"{self.topic}: {self.negative_share:.0%} of posts are negative, up from {self.baseline_share:.0%}"


class _SurgeAlert(_AnyAlert):
    expected_count: float
    negative_share: float | None
    baseline_share: Annotated[
        float | None, Field(description="The negative share in the day before: the term's, or the whole stream's.")
    ]


class VolumeAlert(_SurgeAlert):
    """A surge in a watch term's posts."""

    kind: Literal["volume"]

    def headline(self) -> str:
        return f"{self.topic}: {self.count:,} posts, where about {self.expected_count:,.0f} were expected"


class TopicAlert(_SurgeAlert):
    """A detected topic that has broken out."""

    kind: Literal["topic"]
    topic_id: int

    def headline(self) -> str:
        return f"Breaking: {self.topic}, with {self.count:,} posts"


Alert = Annotated[MoodAlert | VolumeAlert | TopicAlert, Field(discriminator="kind")]


def view_alert(database: Database, row: AnyRow) -> Alert:
    fields: dict[str, Any] = {
        **orjson.loads(row.document),
        "id": row.id,
        "kind": row.kind,
        "lasted_until": format_time(row.until),
        "raised_at": format_time(row.raised_at),
    }
    if row.kind == AlertKind.TOPIC:
        topic, ids = successor_of(database, row.topic_id)
        fields |= {"topic_id": ids[0], "topic": name_of(topic) if topic else ""}
        return TopicAlert(**fields, **_behind_a_surge(database, Selection(row.since, row.until, topic_ids=ids)))

    of_the_term = Selection(row.since, row.until, row.topic)
    if row.kind == AlertKind.VOLUME:
        return VolumeAlert(**fields, **_behind_a_surge(database, of_the_term))
    negative = _posts_of(database, of_the_term.having(label=NEGATIVE))
    angriest = sorted(negative, key=lambda result: towards(result, row.topic)["score"] or 0)
    return MoodAlert(**fields, posts=angriest[:_POSTS_AN_ALERT])


def _behind_a_surge(database: Database, selection: Selection) -> dict[str, Any]:
    start = (selection.since or 0) // MINUTE * MINUTE  # posts are counted by the minute
    return {
        "posts": _posts_of(database, selection)[:_POSTS_AN_ALERT],
        "negative_share": _negative_share(database, replace(selection, since=start)),
        "baseline_share": _negative_share(database, Selection(start - DAY, start, selection.topic)),
    }


def _negative_share(database: Database, selection: Selection) -> float | None:
    scored = [one for one in tally(database, selection.originals()) if one.label != SKIPPED]
    negative = [one for one in scored if one.label == NEGATIVE]
    return round(volume(negative) / volume(scored), 4) if volume(scored) else None


def _posts_of(database: Database, selection: Selection) -> list[StoredResult]:
    found = newest_first(database, selection.originals(), _POSTS_CONSIDERED)
    return list({post.result["text"]: post.result for post in found}.values())
