"""What the learners publish. Each name holds its newest snapshot only."""

from sqlalchemy import Connection, select

from moodwire_services.store.database import Database, upsert
from moodwire_services.store.tables import snapshots

TOPICS = "topics"


def head_name(fingerprint: str) -> str:
    """A head fits one base model, so two versions in a rolling upgrade each have their own."""
    return f"head/{fingerprint}"


def newer_snapshot(database: Database, name: str, than: int) -> tuple[int, bytes] | None:
    query = select(snapshots.c.number, snapshots.c.content).where(snapshots.c.name == name, snapshots.c.number > than)
    return next(((row.number, row.content) for row in database.rows(query)), None)


def put_snapshot(connection: Connection, name: str, number: int, content: bytes) -> bool:
    """Compare-and-set: false if another learner has already reached this number."""
    statement = upsert(connection, snapshots).values(name=name, number=number, content=content)
    newer = {"number": statement.excluded.number, "content": statement.excluded.content}
    guarded = statement.on_conflict_do_update(index_elements=["name"], set_=newer, where=snapshots.c.number < number)
    return connection.execute(guarded.returning(snapshots.c.number)).first() is not None
