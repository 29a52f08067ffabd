"""The turns that have been raised as alerts, and their delivery."""

from collections.abc import Sequence

import orjson
from sqlalchemy import func, insert, select, update

from moodwire.posts.times import format_time, now
from moodwire.alerts.turns import COOL_DOWN, Turn
from moodwire_services.store.database import AnyRow, Database, advance
from moodwire_services.store.selection import Selection
from moodwire_services.store.tables import ALL_TOPIC_IDS, alerts, rollups


def changed_minutes(database: Database, topics: Sequence[str], since: int) -> dict[str, tuple[int, int]]:
    """For each of these topics whose counts changed lately, the first and last minute that did."""
    c = rollups.c
    # The `+ 0` and `|| ''` keep the planner on the index of touches: the others would read all history.
    touched = (c.touched_at >= since) & (c.topic_id + 0 == ALL_TOPIC_IDS) & (c.topic + "").in_(topics)
    recent = select((c.topic + "").label("name"), c.bucket).where(touched).subquery()
    query = select(recent.c.name, func.min(recent.c.bucket), func.max(recent.c.bucket)).group_by(recent.c.name)
    return {topic: (first, last) for topic, first, last in database.rows(query)}


def raise_alert(database: Database, name: str, turn: Turn, *, deliver: bool) -> bool:
    """False if the turn only continues one that was raised before."""
    near = (alerts.c.since < turn.lasted_until + COOL_DOWN) & (alerts.c.until > turn.since - COOL_DOWN)
    with database.writing() as connection:
        earlier = connection.execute(select(alerts).where(alerts.c.topic == name.casefold(), near)).first()
        if earlier:
            lasting = update(alerts).where(alerts.c.id == earlier.id, alerts.c.until < turn.lasted_until)
            connection.execute(lasting.values(until=turn.lasted_until))
            return False
        figures = {
            "topic": name,
            "since": format_time(turn.since),
            "until": format_time(turn.until),
            "count": turn.posts,
            "negative_share": round(turn.share, 4),
            "baseline_share": round(turn.baseline, 4),
            "p_value": float(f"{turn.p_value:.2g}"),
        }
        row = {
            "id": advance(connection, "alerts"),
            "topic": name.casefold(),
            "document": orjson.dumps(figures).decode(),
        }
        times = {
            "since": turn.since,
            "until": turn.lasted_until,
            "raised_at": now(),
            "deliver_at": 0 if deliver else None,
        }
        connection.execute(insert(alerts).values(**row, **times))
    return True


def find_alerts(database: Database, selection: Selection, limit: int) -> Sequence[AnyRow]:
    query = select(alerts).order_by(alerts.c.since.desc()).limit(limit)
    if selection.topic:
        query = query.where(alerts.c.topic == selection.topic)
    if selection.since is not None:
        query = query.where(alerts.c.until > selection.since)
    return database.rows(query if selection.until is None else query.where(alerts.c.since < selection.until))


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
