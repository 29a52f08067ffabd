"""Every topic that has been: live, faded or merged."""

from collections.abc import Collection, Sequence

import orjson
from sqlalchemy import Connection, or_, select, update

from moodwire.posts.batches import batched
from moodwire.posts.times import now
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
            "born_at": moment,
            "updated_at": moment,
        }
        for topic in described
    ]
    if rows:
        statement = upsert(connection, topics)
        changed = {name: statement.excluded[name] for name in ("name", "terms", "live", "trend", "updated_at")}
        connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=changed), rows)
    for merged, successor in merges.items():  # forebears move too, so that one step always reaches the successor
        family = or_(topics.c.id == merged, topics.c.merged_into == merged)
        connection.execute(update(topics).where(family).values(merged_into=successor, live=False))


def topic_rows(database: Database, ids: Collection[int]) -> dict[int, AnyRow]:
    return {row.id: row for some in batched(ids) for row in database.rows(select(topics).where(topics.c.id.in_(some)))}


def family(database: Database, topic_id: int) -> tuple[int, ...]:
    """The id that this one now goes by, then every id merged into it."""
    row = topic_rows(database, [topic_id]).get(topic_id)
    successor = row.merged_into if row and row.merged_into is not None else topic_id
    return (successor, *(row.id for row in database.rows(select(topics.c.id).where(topics.c.merged_into == successor))))
