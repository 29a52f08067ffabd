"""The saved watch terms."""

from typing import NamedTuple

import orjson
from sqlalchemy import delete, func, insert, select, update

from moodwire.errors import InvalidInput
from moodwire.watch.terms import MAX_WATCH_TERMS, WatchTerm
from moodwire.posts.times import now
from moodwire_services.store.database import Database, advance
from moodwire_services.store.tables import watch

REVISION = "watch"


class SavedTerm(NamedTuple):
    term: WatchTerm
    saved_at: int
    unfilled_to: int | None


def saved_terms(database: Database) -> list[SavedTerm]:
    saved = []
    for row in database.rows(select(watch).order_by(watch.c.key)):
        given = orjson.loads(row.definition)
        term = WatchTerm(given["name"], tuple(given["spellings"]), tuple(given["exclude"]))
        saved.append(SavedTerm(term, row.saved_at, row.unfilled_to))
    return saved


def save_term(database: Database, term: WatchTerm) -> None:
    key, definition = term.name.casefold(), orjson.dumps(term).decode()
    with database.writing() as connection:
        if connection.scalar(select(watch.c.definition).where(watch.c.key == key)) == definition:
            return
        connection.execute(delete(watch).where(watch.c.key == key))
        if connection.execute(select(func.count()).select_from(watch)).scalar_one() >= MAX_WATCH_TERMS:
            raise InvalidInput(f"there are already {MAX_WATCH_TERMS} watch terms, which is the limit")
        connection.execute(insert(watch).values(key=key, definition=definition, saved_at=now(), unfilled_to=0))
        advance(connection, REVISION)


def delete_term(database: Database, name: str) -> bool:
    with database.writing() as connection:
        advance(connection, REVISION)
        return connection.execute(delete(watch).where(watch.c.key == name.casefold())).rowcount > 0


def mark_unfilled(database: Database, saved: SavedTerm, unfilled_to: int | None) -> None:
    """Unless the term has been saved again since, which starts its filling afresh."""
    unchanged = (watch.c.key == saved.term.name.casefold()) & (watch.c.saved_at == saved.saved_at)
    with database.writing() as connection:
        connection.execute(update(watch).where(unchanged).values(unfilled_to=unfilled_to))
