"""The store's named counters."""

from enum import StrEnum

from sqlalchemy import Connection, bindparam, select, text

from moodwire_services.store.tables import counters

_READ = select(counters.c.value).where(counters.c.name == bindparam("name"))
_ADD = text(
    "INSERT INTO counters VALUES (:name, :amount) "
    "ON CONFLICT (name) DO UPDATE SET value = counters.value + :amount RETURNING value"
)


class Counter(StrEnum):
    POSTS = "posts"  # the newest post's sequence number
    EDITS = "edits"  # how many of those numbers went to edits
    RETAINED = "retained"
    INDEXED = "indexed"  # the newest post in the search index
    CHANGES = "changes"
    ERASED_TEXTS = "erased_texts"
    MODEL_CHANGES = "model_changes"
    FEEDBACK = "feedback"  # the place of the latest label or withdrawal in the log
    WITHDRAWAL = "withdrawal"  # the place of the latest withdrawal
    DRAWS = "draws"
    WATCH = "watch"  # the revision of the watch terms
    TOPIC_EDITS = "topic_edits"  # the revision of what people have done to topics
    ALERTS = "alerts"


def read(connection: Connection, counter: Counter) -> int:
    return connection.scalar(_READ, {"name": counter.value}) or 0


def add(connection: Connection, counter: Counter, amount: int = 1) -> int:
    """Gives the new value."""
    return int(connection.execute(_ADD, {"name": counter.value, "amount": amount}).scalar_one())


def take(connection: Connection, counter: Counter, count: int) -> range:
    """The counter's next numbers."""
    last = add(connection, counter, count) if count else 0
    return range(last - count + 1, last + 1)


def move_to(connection: Connection, counter: Counter, value: int) -> None:
    add(connection, counter, value - read(connection, counter))
