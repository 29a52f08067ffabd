"""The turns that have been raised as alerts, and their delivery."""

from collections.abc import Sequence
from typing import Any

import orjson
from pydantic import BaseModel
from sqlalchemy import delete, insert, select, update

from moodwire.alerts.turns import COOL_DOWN, Turn
from moodwire.posts.labels import NEGATIVE
from moodwire.posts.times import format_time, now
from moodwire.watch.terms import WatchTerm
from moodwire_services.store import counters
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.finding import newest_first
from moodwire_services.store.selection import Selection
from moodwire_services.store.stored import StoredResult, towards
from moodwire_services.store.tables import alerts

_POSTS_AN_ALERT = 5
_POSTS_CONSIDERED = 200


class Alert(BaseModel):
    """A rise in a watch term's negative share. Its figures are of the model's labels before any feedback."""

    id: int
    topic: str
    since: str
    until: str
    count: int
    negative_share: float
    baseline_share: float
    p_value: float
    lasted_until: str
    raised_at: str
    posts: list[StoredResult]


def raise_alert(database: Database, term: WatchTerm, turn: Turn, *, deliver: bool) -> bool:
    """False if the turn only continues one that was raised before."""
    is_near = (alerts.c.since < turn.lasted_until + COOL_DOWN) & (alerts.c.until > turn.since - COOL_DOWN)
    with database.writing() as connection:
        earlier = connection.execute(select(alerts).where(alerts.c.topic == term.key, is_near)).first()
        if earlier:
            lasting = update(alerts).where(alerts.c.id == earlier.id, alerts.c.until < turn.lasted_until)
            connection.execute(lasting.values(until=turn.lasted_until))
            return False
        alert_id = counters.add(connection, Counter.ALERTS)
        statement = insert(alerts).values(
            id=alert_id, topic=term.key, raised_at=now(), deliver_at=0 if deliver else None
        )
        connection.execute(statement.values(_columns(term, turn)))
    return True


def restate_alert(database: Database, alert_id: int, term: WatchTerm, turn: Turn | None) -> None:
    """Gives an alert the figures of this turn or, with none, withdraws it."""
    with database.writing() as connection:
        statement = update(alerts).values(_columns(term, turn)) if turn else delete(alerts)
        connection.execute(statement.where(alerts.c.id == alert_id))


def find_alerts(database: Database, selection: Selection, limit: int | None = None) -> Sequence[AnyRow]:
    """Latest first, by the selection's target and time."""
    query = select(alerts).order_by(alerts.c.since.desc()).limit(limit)
    if selection.topic:
        query = query.where(alerts.c.topic == selection.topic)
    if selection.since is not None:
        query = query.where(alerts.c.until > selection.since)
    if selection.until is not None:
        query = query.where(alerts.c.since < selection.until)
    return database.rows(query)


def with_posts(database: Database, row: AnyRow) -> Alert:
    """The posts behind an alert are looked up each time, so that a deleted one is not shown."""
    behind = Selection(row.since, row.until, row.topic).having(label=NEGATIVE)
    distinct = {post.result["text"]: post.result for post in newest_first(database, behind, _POSTS_CONSIDERED)}
    angriest = sorted(distinct.values(), key=lambda result: towards(result, row.topic)["score"] or 0)
    return Alert(
        id=row.id,
        **orjson.loads(row.document),
        lasted_until=format_time(row.until),
        raised_at=format_time(row.raised_at),
        posts=angriest[:_POSTS_AN_ALERT],
    )


def claim_delivery(database: Database, retry_after: int) -> AnyRow | None:
    """An alert that is due, put off so that no other replica sends it at the same time."""
    due = select(alerts.c.id).where(alerts.c.deliver_at <= now()).order_by(alerts.c.deliver_at, alerts.c.id).limit(1)
    if not database.rows(due):
        return None
    with database.writing() as connection:
        claim = update(alerts).where(alerts.c.id.in_(due)).values(deliver_at=now() + retry_after)
        return connection.execute(claim.returning(alerts)).first()


def mark_delivered(database: Database, alert_id: int) -> None:
    with database.writing() as connection:
        connection.execute(update(alerts).where(alerts.c.id == alert_id).values(deliver_at=None))


def _columns(term: WatchTerm, turn: Turn) -> dict[str, Any]:
    figures = {
        "topic": term.name,
        "since": format_time(turn.since),
        "until": format_time(turn.until),
        "count": turn.posts,
        "negative_share": round(turn.share, 4),
        "baseline_share": round(turn.baseline, 4),
        "p_value": float(f"{turn.p_value:.2g}"),
    }
    return {"since": turn.since, "until": turn.lasted_until, "document": orjson.dumps(figures).decode()}
