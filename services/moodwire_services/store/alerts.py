"""The alerts that have been raised, and their delivery."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import delete, insert, select, update

from moodwire.alerts.episodes import COOL_DOWN
from moodwire.alerts.kinds import AlertKind
from moodwire.alerts.surges import Surge
from moodwire.alerts.turns import Turn
from moodwire.posts.times import format_time, now
from moodwire.watch.terms import target_key
from moodwire_services.store import counters
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.selection import Selection
from moodwire_services.store.tables import alerts

Finding = Turn | Surge


class Subject(NamedTuple):
    """What an alert is about: a watch term by its name, or a detected topic by its id."""

    kind: AlertKind
    name: str = ""
    topic_id: int | None = None


def raise_alert(database: Database, subject: Subject, finding: Finding, *, deliver: bool) -> bool:
    """False if the finding only continues one that was raised before."""
    about = {"kind": subject.kind.value, "topic": target_key(subject.name), "topic_id": subject.topic_id}
    is_near = (alerts.c.since < finding.lasted_until + COOL_DOWN) & (alerts.c.until > finding.since - COOL_DOWN)
    with database.writing() as connection:
        earlier = connection.execute(select(alerts).filter_by(**about).where(is_near)).first()
        if earlier:
            lasting = update(alerts).where(alerts.c.id == earlier.id, alerts.c.until < finding.lasted_until)
            connection.execute(lasting.values(until=finding.lasted_until))
            return False
        alert_id = counters.add(connection, Counter.ALERTS)
        statement = insert(alerts).values(id=alert_id, raised_at=now(), deliver_at=0 if deliver else None, **about)
        connection.execute(statement.values(_columns(subject, finding)))
    return True


def restate_alert(database: Database, alert_id: int, subject: Subject, finding: Finding | None) -> None:
    """Gives an alert the figures of this finding or, with none, withdraws it."""
    with database.writing() as connection:
        statement = update(alerts).values(_columns(subject, finding)) if finding else delete(alerts)
        connection.execute(statement.where(alerts.c.id == alert_id))


def find_alerts(
    database: Database, selection: Selection, kinds: Collection[AlertKind], limit: int | None = None
) -> Sequence[AnyRow]:
    """Latest first, by the selection's target and time."""
    query = select(alerts).where(alerts.c.kind.in_([kind.value for kind in kinds]))
    if selection.topic:
        query = query.where(alerts.c.topic == selection.topic)
    if selection.since is not None:
        query = query.where(alerts.c.until > selection.since)
    if selection.until is not None:
        query = query.where(alerts.c.since < selection.until)
    return database.rows(query.order_by(alerts.c.since.desc(), alerts.c.id.desc()).limit(limit))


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


def _columns(subject: Subject, finding: Finding) -> dict[str, Any]:
    figures = {
        "topic": subject.name,
        "since": format_time(finding.since),
        "until": format_time(finding.until),
        "count": finding.posts,
        "p_value": float(f"{finding.p_value:.2g}"),
    }
    if isinstance(finding, Turn):
        figures |= {"negative_share": round(finding.share, 4), "baseline_share": round(finding.baseline, 4)}
    else:
        figures["expected_count"] = round(finding.expected, 1)
    return {"since": finding.since, "until": finding.lasted_until, "document": orjson.dumps(figures).decode()}
