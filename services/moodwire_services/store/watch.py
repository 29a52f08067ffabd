"""The saved watch terms."""

from typing import NamedTuple

import orjson
from sqlalchemy import Connection, delete, func, insert, select, update

from moodwire.errors import InvalidInput
from moodwire.posts.times import now
from moodwire.watch.terms import MAX_WATCH_TERMS, WatchTerm, target_key
from moodwire_services.store import counters
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import Database
from moodwire_services.store.tables import watch


class TermsHaveChanged(Exception):
    """Results were made under watch terms that have been changed since, and must be made again."""


class SavedTerm(NamedTuple):
    term: WatchTerm
    saved_at: int
    unfilled_to: int | None  # the newest post that was stored without it and is yet to be filled in


def check_revision(connection: Connection, revision: int) -> None:
    if counters.read(connection, Counter.WATCH) != revision:
        raise TermsHaveChanged


def saved_terms(database: Database) -> list[SavedTerm]:
    saved = []
    for row in database.rows(select(watch).order_by(watch.c.key)):
        given = orjson.loads(row.definition)
        term = WatchTerm(given["name"], tuple(given["spellings"]), tuple(given["exclude"]))
        saved.append(SavedTerm(term, row.saved_at, row.unfilled_to))
    return saved


def save_term(database: Database, term: WatchTerm) -> None:
    definition = _definition(term)
    with database.writing() as connection:
        if connection.scalar(select(watch.c.definition).where(watch.c.key == term.key)) == definition:
            return
        connection.execute(delete(watch).where(watch.c.key == term.key))
        if connection.execute(select(func.count()).select_from(watch)).scalar_one() >= MAX_WATCH_TERMS:
            raise InvalidInput(f"there are already {MAX_WATCH_TERMS} watch terms, which is the limit")
        unfilled_to = counters.read(connection, Counter.POSTS) or None
        connection.execute(
            insert(watch).values(key=term.key, definition=definition, saved_at=now(), unfilled_to=unfilled_to)
        )
        counters.add(connection, Counter.WATCH)


def delete_term(database: Database, name: str) -> bool:
    with database.writing() as connection:
        counters.add(connection, Counter.WATCH)
        return connection.execute(delete(watch).where(watch.c.key == target_key(name))).rowcount > 0


def mark_unfilled(database: Database, saved: SavedTerm, unfilled_to: int | None) -> None:
    """Unless the term has been saved again since, which starts its filling afresh, or another has got further."""
    is_unchanged = (watch.c.definition == _definition(saved.term)) & (watch.c.saved_at == saved.saved_at)
    is_further = watch.c.unfilled_to >= (unfilled_to or 0)
    with database.writing() as connection:
        connection.execute(update(watch).where(is_unchanged, is_further).values(unfilled_to=unfilled_to))


def _definition(term: WatchTerm) -> str:
    return orjson.dumps(term).decode()
