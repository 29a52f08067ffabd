"""Opening the store, and the one way to write to it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Executable,
    Row,
    Table,
    bindparam,
    create_engine,
    event,
    inspect,
    make_url,
    select,
    text,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from moodwire.errors import MoodwireError
from moodwire_services.errors import Unavailable
from moodwire_services.store.tables import counters

AnyRow = Row[*tuple[Any, ...]]

SCHEMA_VERSION = "0001"
_WRITE_LOCK = 0x6D6F6F64
_COUNTER = select(counters.c.value).where(counters.c.name == bindparam("name"))
_ADVANCE = text(
    "INSERT INTO counters VALUES (:name, :by) "
    "ON CONFLICT (name) DO UPDATE SET value = counters.value + :by RETURNING value"
)
_POSTGRESQL_OPTIONS = {
    "connect_timeout": 5,
    "tcp_user_timeout": 15_000,
    # A frozen replica must not keep the write lock, nor a plan made for an empty table outlive its growth.
    "options": "-c idle_in_transaction_session_timeout=6000 -c plan_cache_mode=force_custom_plan",
}


class Database:
    def __init__(self, engine: Engine, writing_engine: Engine) -> None:
        self._engine, self._writing_engine = engine, writing_engine
        self.is_sqlite = engine.dialect.name == "sqlite"
        self._writer = threading.Lock()  # threads queue here, not in SQLite's sleeping busy handler

    @classmethod
    def open(cls, url: str | None, data_dir: Path) -> "Database":
        """PostgreSQL at `url`, or else SQLite in `data_dir`; created or migrated as needed."""
        if url:
            database = cls(engine := _postgresql_engine(url), engine)
        else:  # a write empties the cache of every other connection, so one connection does all the writing
            database = cls(_sqlite_engine(data_dir, cache_megabytes=1), _sqlite_engine(data_dir, cache_megabytes=8))
        database._migrate()
        return database

    def close(self) -> None:
        self._engine.dispose()
        self._writing_engine.dispose()

    def rows(self, query: Executable, **parameters: Any) -> Sequence[AnyRow]:
        with self.reading() as connection:
            return connection.execute(query, parameters).all()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._reporting(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that excludes every other writer, in any process.

        One at a time is what makes sequence numbers follow commit order and lets two replicas offer the
        same post at once. They would queue on the current minute's rollup rows in any case.
        """
        with self._reporting(), self._writer, self._writing_engine.begin() as connection:
            lock = "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
            connection.exec_driver_sql(lock)
            yield connection

    def counter(self, name: str) -> int:
        rows = self.rows(_COUNTER, name=name)
        return int(rows[0].value) if rows else 0

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, PoolTimeout, self._engine.dialect.loaded_dbapi.Error) as error:
            reason = str(getattr(error, "orig", error)).partition("\n")[0]
            raise Unavailable(f"the store failed: {reason}") from error

    def _migrate(self) -> None:
        with self.writing() as connection:
            versioned = inspect(connection).has_table("alembic_version")
            found = connection.scalar(text("SELECT version_num FROM alembic_version")) if versioned else ""
            if found > SCHEMA_VERSION:
                raise MoodwireError(f"the store has schema {found}, from a newer moodwire than this one")
            if found < SCHEMA_VERSION:
                from alembic import command, config  # slow to import, and seldom needed

                settings = config.Config(attributes={"connection": connection})
                settings.set_main_option("script_location", "moodwire_services.store:migrations")
                command.upgrade(settings, "head")


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def advance(connection: Connection, counter: str, by: int = 1) -> int:
    """Takes the next `by` numbers of a counter, and gives the first."""
    return int(connection.execute(_ADVANCE, {"name": counter, "by": by}).scalar_one()) - by + 1


def _sqlite_engine(data_dir: Path, cache_megabytes: int) -> Engine:
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    url = URL.create("sqlite", database=str(data_dir / "moodwire.db"))
    engine = create_engine(url, connect_args={"timeout": 30}, pool_size=8, max_overflow=48, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript(
            f"PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-{cache_megabytes}000;"
            "PRAGMA wal_autocheckpoint=8000; PRAGMA journal_size_limit=67108864;"
        )

    return engine


def _postgresql_engine(url: str) -> Engine:
    try:
        address = make_url(url)
        if address.get_backend_name() not in ("postgres", "postgresql"):
            raise ArgumentError
        address = address.set(drivername="postgresql+psycopg")
        return create_engine(address, connect_args=_POSTGRESQL_OPTIONS, pool_pre_ping=True, hide_parameters=True)
    except (ArgumentError, ValueError):
        raise MoodwireError("--database must look like postgresql://user:password@host/name") from None
    except ImportError:
        raise MoodwireError("PostgreSQL needs the `postgres` extra: pip install '.[postgres]'") from None
