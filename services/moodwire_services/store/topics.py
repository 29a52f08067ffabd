"""Every topic that has been: live, faded or merged."""

from collections.abc import Collection, Sequence
from typing import Any

import orjson
from sqlalchemy import Connection, case, or_, select, update

from moodwire.posts.batches import batched
from moodwire.posts.times import now
from moodwire.topics.naming import without_words
from moodwire.topics.topic import Description
from moodwire_services.store.database import AnyRow, Database, upsert
from moodwire_services.store.tables import topics


def write_topics(connection: Connection, described: Sequence[Description], merges: dict[int, int]) -> None:
    moment = now()
    rows = [
        {
            "id": topic.id,
            "name": topic.name,
            "terms": orjson.dumps(topic.terms).decode(),
            "live": topic.live,
            "trend": round(topic.trend * 100),
            "trending": topic.trending,
            "born_at": moment,
            "updated_at": moment,
        }
        for topic in described
    ]
    if rows:
        statement = upsert(connection, topics)
        new = statement.excluded
        changed: dict[str, Any] = {name: new[name] for name in ("live", "trend", "trending", "updated_at")}
        for name in ("name", "terms"):  # a fading topic keeps the words that it had
            changed[name] = case((new.name == "", topics.c[name]), else_=new[name])
        connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=changed), rows)
    for merged, successor in merges.items():
        point_at(connection, merged, successor)


def point_at(connection: Connection, merged: int, successor: int) -> None:
    """Forebears move too, so that one step always reaches the successor."""
    family = or_(topics.c.id == merged, topics.c.merged_into == merged)
    connection.execute(update(topics).where(family).values(merged_into=successor))


def erase_words(connection: Connection, words: Collection[str], since: int) -> None:
    """Takes these words out of the topics that have been live since this moment."""
    for row in connection.execute(select(topics).where(topics.c.updated_at >= since)).all():
        terms = orjson.loads(row.terms)
        kept = [term for term in terms if term not in words]
        name = without_words(row.name, words) or " ".join(kept[:1])
        if (name, kept) != (row.name, terms):
            changed = {"name": name, "terms": orjson.dumps(kept).decode()}
            connection.execute(update(topics).where(topics.c.id == row.id).values(changed))


def topic_rows(database: Database, ids: Collection[int]) -> dict[int, AnyRow]:
    return {row.id: row for some in batched(ids) for row in database.rows(select(topics).where(topics.c.id.in_(some)))}


def successor_of(database: Database, topic_id: int) -> tuple[AnyRow | None, tuple[int, ...]]:
    """The topic that this id now goes by, if there is one, and all of its ids."""
    ids = family(database, topic_id)
    return topic_rows(database, ids[:1]).get(ids[0]), ids


def name_of(row: AnyRow) -> str:
    return str(row.given_name or row.name)


def family(database: Database, topic_id: int) -> tuple[int, ...]:
    """The id that this one now goes by, then every id merged into it."""
    row = topic_rows(database, [topic_id]).get(topic_id)
    successor = row.merged_into if row and row.merged_into is not None else topic_id
    return (successor, *(row.id for row in database.rows(select(topics.c.id).where(topics.c.merged_into == successor))))
