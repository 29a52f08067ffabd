"""The database's full-text index of the posts' fingerprints: FTS5 in SQLite, and GIN in PostgreSQL.

It only narrows a search down. It follows the stream at a distance, and the posts that it has yet to reach are
searched without it, so an answer never depends on how far it is.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, column, false, func, or_, select, table, text, true, union_all

from moodwire.text.search import Query
from moodwire_services.store import counters
from moodwire_services.store.bulk import among, is_sqlite
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import Database
from moodwire_services.store.tables import counters as counter_table
from moodwire_services.store.tables import posts

_POSTS_A_STEP = 5_000  # few, because the stream waits for the same lock

_SQLITE_INDEX = table("search_index", column("rowid"), column("words"), column("search_index"))
_POSTGRESQL_INDEX = table("search_index", column("seq"), column("words"))


def extend(database: Database) -> int:
    """Indexes some more posts, and gives how many are still to do."""
    if database.counter(Counter.INDEXED) == database.counter(Counter.POSTS):
        return 0
    with database.writing() as connection:
        first = counters.read(connection, Counter.INDEXED)
        newest = counters.read(connection, Counter.POSTS)
        oldest_waiting = connection.scalar(select(func.min(posts.c.seq)).where(posts.c.seq > first)) or newest
        last = min(oldest_waiting + _POSTS_A_STEP, newest)
        if is_sqlite(connection):
            insert = "INSERT INTO search_index (rowid, words) SELECT seq, words"
        else:
            insert = "INSERT INTO search_index SELECT seq, array_to_tsvector(string_to_array(btrim(words), ' '))"
        statement = text(f"{insert} FROM posts WHERE seq > :first AND seq <= :last")
        connection.execute(statement, {"first": first, "last": last})
        counters.move_to(connection, Counter.INDEXED, last)
    return newest - last


def remove(connection: Connection, seqs: Sequence[int]) -> None:
    """To be called while these posts' rows are still there: FTS5 must be told what each held."""
    indexed_to = counters.read(connection, Counter.INDEXED)
    indexed = [seq for seq in seqs if seq <= indexed_to]
    if not indexed:
        return
    chosen = among(connection, posts.c.seq, indexed)
    if is_sqlite(connection):
        commands = select(text("'delete'"), posts.c.seq, posts.c.words).where(chosen)
        connection.execute(_SQLITE_INDEX.insert().from_select(["search_index", "rowid", "words"], commands))
    else:
        connection.execute(
            _POSTGRESQL_INDEX.delete().where(_POSTGRESQL_INDEX.c.seq.in_(select(posts.c.seq).where(chosen)))
        )


def matches(query: Query) -> ColumnElement[bool]:
    """The condition that a post has the query's words, by a look at its own row."""
    has = posts.c.words.contains
    alternatives = [
        and_(true(), *map(has, one.wanted), *(~has(phrase) for phrase in one.unwanted)) for one in query.alternatives
    ]
    return or_(false(), *alternatives)


def candidates(query: Query, for_sqlite: bool) -> Any:
    """A query for the sequence numbers of all posts that may match, or None if the index cannot tell."""
    if not all(one.wanted for one in query.alternatives):
        return None
    runs = [sorted(set(" ".join(one.wanted).split())) for one in query.alternatives]
    if for_sqlite:
        expression = " OR ".join(f"({' AND '.join(run)})" for run in runs)
        indexed = select(_SQLITE_INDEX.c.rowid).where(_SQLITE_INDEX.c.search_index.op("MATCH")(expression))
    else:
        expression = " | ".join(f"({' & '.join(run)})" for run in runs)
        has_words = text("search_index.words @@ CAST(:expression AS tsquery)").bindparams(expression=expression)
        indexed = select(_POSTGRESQL_INDEX.c.seq).where(has_words)
    indexed_to = select(counter_table.c.value).where(counter_table.c.name == Counter.INDEXED.value).scalar_subquery()
    newer = posts.alias("newer")
    return union_all(indexed, select(newer.c.seq).where(newer.c.seq > func.coalesce(indexed_to, 0)))
