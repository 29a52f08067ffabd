"""Opening the store, and the one way to write to it."""

import stat
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Executable,
    Row,
    Table,
    create_engine,
    event,
    inspect,
    make_url,
    text,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from moodwire.errors import MoodwireError
from moodwire_services.errors import Unavailable
from moodwire_services.store import counters
from moodwire_services.store.counters import Counter

AnyRow = Row[*tuple[Any, ...]]

SCHEMA_VERSION = "0002"
_WRITE_LOCK = 0x6D6F6F64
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
    def open(cls, url: str | None, data_dir: Path, *, create: bool = True) -> "Database":
        """PostgreSQL at `url`, or else SQLite in `data_dir`; migrated as needed."""
        if url:
            engine = _postgresql_engine(url)
            database = cls(engine, engine)
        else:  # a write empties the cache of every other connection, so one connection does all the writing
            path = _sqlite_file(data_dir, create=create)
            database = cls(_sqlite_engine(path, cache_megabytes=1), _sqlite_engine(path, cache_megabytes=8))
        database._migrate(create=create)
        return database

    def close(self) -> None:
        self._engine.dispose()
        self._writing_engine.dispose()

    def rows(self, query: Executable, **parameters: Any) -> Sequence[AnyRow]:
        with self.reading() as connection:
            return connection.execute(query, parameters).all()

    def scalar(self, query: Executable, **parameters: Any) -> Any:
        with self.reading() as connection:
            return connection.scalar(query, parameters)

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

    def counter(self, counter: Counter) -> int:
        with self.reading() as connection:
            return counters.read(connection, counter)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, PoolTimeout, self._engine.dialect.loaded_dbapi.Error) as error:
            reason = str(getattr(error, "orig", error)).partition("\n")[0]
            raise Unavailable(f"the store failed: {reason}") from error

    def _migrate(self, *, create: bool) -> None:
        with self.writing() as connection:
            versioned = inspect(connection).has_table("alembic_version")
            found = connection.scalar(text("SELECT version_num FROM alembic_version")) if versioned else ""
            if not found and not create:
                raise MoodwireError("that database holds no moodwire store")
            if found > SCHEMA_VERSION:
                raise MoodwireError(f"the store has schema {found}, from a newer moodwire than this one")
            if found < SCHEMA_VERSION:
                from alembic import command, config  # slow to import, and seldom needed

                settings = config.Config(attributes={"connection": connection})
                settings.set_main_option("script_location", "moodwire_services.store:migrations")
                command.upgrade(settings, "head")


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _sqlite_file(data_dir: Path, *, create: bool) -> Path:
    """It is open to nobody whom its folder shuts out. SQLite gives its other files the same permissions."""
    path = data_dir / "moodwire.db"
    if not create and not path.exists():
        raise MoodwireError(f"there is no store in {data_dir}; name its folder with --data-dir")
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    allowed = data_dir.stat().st_mode & 0o666
    if not path.exists():
        path.touch(allowed & 0o660)
    elif (mode := stat.S_IMODE(path.stat().st_mode)) & ~allowed:
        with suppress(PermissionError):  # another user's file is theirs to mend
            path.chmod(mode & allowed)
    return path


def _sqlite_engine(path: Path, cache_megabytes: int) -> Engine:
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args={"timeout": 30}, pool_size=8, max_overflow=48, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript(
            f"PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-{cache_megabytes}000;"
            "PRAGMA wal_autocheckpoint=8000; PRAGMA journal_size_limit=67108864; PRAGMA secure_delete=ON;"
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
