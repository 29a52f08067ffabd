"""Many rows or keys in one statement, by each database's quickest way: several times faster than binding each."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import orjson
from sqlalchemy import Connection, Select, Table, Text, TextClause, bindparam, cast, func, select, text
from sqlalchemy.sql.elements import KeyedColumnElement

_ROWS_A_STATEMENT = (256, 64, 16, 4, 1)  # few sizes, so that each is prepared once

Columns = Mapping[str, Iterable[Any]]  # by name, each with a value for every row


def is_sqlite(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite"


def among(connection: Connection, column: KeyedColumnElement[Any], values: Iterable[str | int]) -> TextClause:
    """The condition `column IN values`."""
    name = f"{column.key}_values"
    if is_sqlite(connection):
        condition = f"{column} IN (SELECT value FROM json_each(:{name}))"
    else:
        items = f"SELECT CAST(value AS {column.type}) FROM json_array_elements_text(CAST(:{name} AS json))"
        condition = f"{column} = ANY(ARRAY({items}))"
    return text(condition).bindparams(bindparam(name, orjson.dumps(list(values)).decode()))


def in_one_cell(query: Select[Any], for_sqlite: bool) -> Select[Any]:
    """The query's rows as a JSON array of arrays, or null. SQLite's driver would give up the GIL for each row."""
    columns = query.subquery().c
    if for_sqlite:
        return select(func.json_group_array(func.json_array(*columns)))
    return select(cast(func.json_agg(func.json_build_array(*columns)), Text))


def insert_columns(connection: Connection, table: Table, columns: Columns, on_conflict: str = "") -> None:
    """`on_conflict` is SQL that both databases read."""
    listed = {name: list(values) for name, values in columns.items()}
    # A null is slower to bind than a value, and many columns of a batch have nothing else.
    columns = {name: values for name, values in listed.items() if values.count(None) < len(values)}
    rows = list(zip(*columns.values(), strict=True))
    if not rows:
        return
    names = ", ".join(f'"{name}"' for name in columns)
    if is_sqlite(connection):
        _insert_as_values(connection, f"INSERT INTO {table.name} ({names})", rows, on_conflict)
    elif on_conflict:
        records = orjson.dumps([dict(zip(columns, row, strict=True)) for row in rows]).decode()
        source = f"SELECT {names} FROM json_populate_recordset(NULL::{table.name}, %s::json)"
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) {source} {on_conflict}", (records,))
    else:
        cursor: Any = connection.connection.cursor()
        with cursor, cursor.copy(f"COPY {table.name} ({names}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def _insert_as_values(connection: Connection, insert: str, rows: Sequence[Sequence[Any]], on_conflict: str) -> None:
    """SQLite's driver gives up the GIL, and must win it back, for each statement."""
    marks = f"({','.join('?' * len(rows[0]))})"
    start = 0
    for size in _ROWS_A_STATEMENT:
        while len(rows) - start >= size:
            values = tuple(chain.from_iterable(rows[start : start + size]))
            connection.exec_driver_sql(f"{insert} VALUES {','.join([marks] * size)} {on_conflict}", values)
            start += size
