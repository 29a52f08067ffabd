"""The ordered log of labels, retractions and resets."""

from collections.abc import Iterable, Sequence

from sqlalchemy import insert, select, update

from moodwire.learning.labels import Label
from moodwire.posts.batches import batched
from moodwire.posts.times import now
from moodwire_services.store.bulk import insert_many
from moodwire_services.store.database import AnyRow, Database, advance
from moodwire_services.store.offsets import Span, is_replay, take_in
from moodwire_services.store.tables import feedback

LOG = "feedback"


def append_labels(
    database: Database, labels: Sequence[tuple[Label, tuple[str, int] | None]], spans: Iterable[Span] = ()
) -> int:
    """Adds each label, with its Kafka position if any, unless its id already stands. Gives how many were new."""
    with database.writing() as connection:
        replayed = take_in(connection, spans)
        new: dict[str, Label] = {}
        for label, position in labels:
            if not is_replay(replayed, position):
                new.setdefault(label.id, label)
        for ids in batched(list(new)):
            for standing in connection.scalars(
                select(feedback.c.id).where(feedback.c.id.in_(ids), feedback.c.standing)
            ):
                del new[standing]
        numbered, moment = enumerate(new.values(), advance(connection, LOG, len(new))), now()
        rows = [(seq, "label", label.id, label.text, label.topic, label.label, True, moment) for seq, label in numbered]
        insert_many(connection, feedback, rows)
    return len(new)


def withdraw(database: Database, label_id: str | None) -> int:
    """Retracts one label or, given None, resets the head by withdrawing them all. Gives how many."""
    statement = update(feedback).where(feedback.c.standing).values(standing=False)
    with database.writing() as connection:
        withdrawn = connection.execute(
            statement if label_id is None else statement.where(feedback.c.id == label_id)
        ).rowcount
        if withdrawn:
            kind = "reset" if label_id is None else "retraction"
            entry = {"seq": advance(connection, LOG), "kind": kind, "id": label_id or "", "standing": False}
            connection.execute(insert(feedback).values(**entry, created_at=now()))
    return withdrawn


def standing_labels(database: Database, after: int, limit: int, last: int | None = None) -> Sequence[AnyRow]:
    query = select(feedback).where(feedback.c.seq > after, feedback.c.standing).order_by(feedback.c.seq).limit(limit)
    return database.rows(query if last is None else query.where(feedback.c.seq <= last))


def has_withdrawal_after(database: Database, seq: int) -> bool:
    return bool(database.rows(select(feedback.c.seq).where(feedback.c.seq > seq, feedback.c.kind != "label").limit(1)))
