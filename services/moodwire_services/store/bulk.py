"""Many rows or keys in one statement, by each database's quickest way: several times faster than binding each."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import orjson
from sqlalchemy import Column, Connection, Select, Table, Text, TextClause, cast, func, select, text

_ROWS_A_STATEMENT = (256, 64, 16, 4, 1)  # few sizes, so that each is prepared once


def among(connection: Connection, column: Column[Any], values: Iterable[str | int]) -> TextClause:
    """The condition `column IN values`."""
    if connection.dialect.name == "sqlite":
        condition = f"{column} IN (SELECT value FROM json_each(:values))"
    else:
        items = f"SELECT CAST(value AS {column.type}) FROM json_array_elements_text(CAST(:values AS json))"
        condition = f"{column} = ANY(ARRAY({items}))"
    return text(condition).bindparams(values=orjson.dumps(list(values)).decode())


def in_one_cell(query: Select[Any], is_sqlite: bool) -> Select[Any]:
    """The query's rows as a JSON array of arrays, or null. SQLite's driver would give up the GIL for each row."""
    columns = query.subquery().c
    if is_sqlite:
        return select(func.json_group_array(func.json_array(*columns)))
    return select(cast(func.json_agg(func.json_build_array(*columns)), Text))


def insert_many(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]], on_conflict: str = "") -> None:
    """Whole rows. `on_conflict` is SQL that both databases read."""
    if not rows:
        return
    if connection.dialect.name == "sqlite":
        # The driver gives up the GIL, and must win it back, for each statement.
        start, marks = 0, f"({','.join('?' * len(table.c))})"
        for size in _ROWS_A_STATEMENT:
            while len(rows) - start >= size:
                statement = f"INSERT INTO {table.name} VALUES {','.join([marks] * size)} {on_conflict}"
                connection.exec_driver_sql(statement, tuple(chain.from_iterable(rows[start : start + size])))
                start += size
    elif on_conflict:
        names = [str(name) for name in table.c.keys()]  # noqa: SIM118 (iterating gives columns)
        records = orjson.dumps([dict(zip(names, row, strict=True)) for row in rows]).decode()
        source = f"SELECT * FROM json_populate_recordset(NULL::{table.name}, %s::json)"
        connection.exec_driver_sql(f"INSERT INTO {table.name} {source} {on_conflict}", (records,))
    else:
        cursor: Any = connection.connection.cursor()
        with cursor, cursor.copy(f"COPY {table.name} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
