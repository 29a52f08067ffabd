"""What people have done to topics: renamed, muted or merged them."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, func, select, update

from moodwire.errors import InvalidInput
from moodwire.topics.topic import Edit
from moodwire_services.store import counters
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.tables import topics
from moodwire_services.store.topics import point_at

MOST_EDITED = 200  # they never fade, and the others need room

_IS_LIVE_AND_EDITED = topics.c.live & (topics.c.given_name.is_not(None) | topics.c.muted | topics.c.merged_by_hand)


def change(database: Database, topic_id: int, values: Mapping[str, Any]) -> None:
    """Sets `given_name`, `muted` or both, on the topic that this id now goes by, if there is one."""
    with database.writing() as connection:
        if topic := _successor(connection, topic_id):
            connection.execute(update(topics).where(topics.c.id == topic.id).values(values))
            _count_edit(connection)


def merge(database: Database, topic_id: int, into: int) -> None:
    with database.writing() as connection:
        merged, successor = _successor(connection, topic_id), _successor(connection, into)
        if successor is None:
            raise InvalidInput("into names no topic")
        if merged is None or merged.id == successor.id:
            return
        if merged.live and not successor.live:
            raise InvalidInput(f"topic {successor.id} has faded; merge it into topic {merged.id} instead")
        connection.execute(update(topics).where(topics.c.id.in_([merged.id, successor.id])).values(merged_by_hand=True))
        point_at(connection, merged.id, successor.id)
        _count_edit(connection)


def of_live_topics(database: Database) -> dict[int, Edit]:
    rows = {row.id: row for row in database.rows(select(topics).where(_IS_LIVE_AND_EDITED))}
    return {row.id: Edit(rows.get(row.merged_into, row).muted, row.merged_into) for row in rows.values()}


def _successor(connection: Connection, topic_id: int) -> AnyRow | None:
    goes_by = select(func.coalesce(topics.c.merged_into, topics.c.id)).where(topics.c.id == topic_id)
    return connection.execute(select(topics).where(topics.c.id == connection.scalar(goes_by))).first()


def _count_edit(connection: Connection) -> None:
    if connection.execute(select(func.count()).where(_IS_LIVE_AND_EDITED)).scalar_one() > MOST_EDITED:
        raise InvalidInput(f"at most {MOST_EDITED} live topics can be renamed, muted or merged")
    counters.add(connection, Counter.TOPIC_EDITS)
