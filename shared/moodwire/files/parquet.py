"""Parquet in and out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import IO, Any

import pyarrow as arrow
from pyarrow.parquet import ParquetFile, ParquetWriter

from moodwire.errors import InvalidInput
from moodwire.files.lines import MIB, Numbered
from moodwire.files.spreadsheets import as_text
from moodwire.files.tables import Table
from moodwire.posts.layout import Cells

Block = Sequence[Sequence[Any]]  # some rows

_BATCH_BYTES = 4 * MIB
_BATCH_CELLS = 100_000
_UNREADABLE = (OverflowError, ValueError, KeyError, arrow.ArrowException)


def read_parquet(source: IO[bytes]) -> Table:
    try:
        file = _open(source)
        return Table(_records(file), file.schema_arrow.names)
    except arrow.ArrowException as error:
        raise InvalidInput(f"not a readable Parquet file: {error}") from None


def _open(source: IO[bytes] | Path) -> Any:
    return ParquetFile(source, pre_buffer=False, buffer_size=MIB)


def _batches(file: Any) -> Iterator[Any]:
    """As many rows at a time as their width allows."""
    about = file.metadata
    unpacked = sum(about.row_group(index).total_byte_size for index in range(about.num_row_groups))
    rows = min(1_000, _BATCH_BYTES * about.num_rows // max(unpacked, 1), _BATCH_CELLS // max(about.num_columns, 1))
    batches: Iterator[Any] = file.iter_batches(max(rows, 1), use_threads=False)
    return batches


def _records(file: Any) -> Numbered:
    names = file.schema_arrow.names
    try:
        rows = (row for batch in _batches(file) for row in zip(*map(_values, batch.columns), strict=True))
        yield from enumerate((Cells(zip(names, row, strict=True)) for row in rows), 1)
    except arrow.ArrowException as error:
        raise InvalidInput(f"not a readable Parquet file: {error}") from None


def _values(column: Any) -> Sequence[Any]:
    if arrow.types.is_timestamp(column.type) and column.type.unit == "ns":  # finer than Python's
        column = column.cast(arrow.timestamp("us", column.type.tz), safe=False)
    try:
        values: list[Any] = column.to_pylist()
    except _UNREADABLE:
        values = list(map(_value, column))
    return values


def _value(cell: Any) -> Any:
    try:
        return cell.as_py()
    except _UNREADABLE:
        return f"an unreadable {cell.type}"


class OriginalRows:
    """A Parquet file's rows by their numbers, asked for in order, with the very types that they have there."""

    def __init__(self, path: Path) -> None:
        file = _open(path)
        self.schema = file.schema_arrow.remove_metadata()
        self._batches = _batches(file)
        self._held, self._first = self.schema.empty_table(), 1

    def take(self, numbers: Sequence[int]) -> Any:
        passed = min(numbers[0] - self._first, self._held.num_rows)
        self._held, self._first = self._held.slice(passed), self._first + passed
        while self._first + self._held.num_rows <= numbers[-1]:
            self._held = arrow.concat_tables([self._held, arrow.Table.from_batches([next(self._batches)], self.schema)])
        return self._held.take([number - self._first for number in numbers])


def write_parquet(
    path: Path, header: Sequence[str], blocks: Callable[[], Iterable[Block]], original: OriginalRows | None = None
) -> None:
    """With `original`, each row's first value is the number of the row there that goes before the others."""
    surveys = [_ColumnType() for _ in header]
    for block in blocks():
        for survey, values in zip(surveys, zip(*block, strict=True), strict=True):
            survey.add([value for value in values if value is not None])
    types = [survey.arrow_type() for survey in surveys]
    fields = list(map(arrow.field, header, types))
    schema = arrow.schema([*original.schema, *fields[1:]] if original else fields)
    with ParquetWriter(path, schema) as writer:
        for block in blocks():
            columns = list(map(_array, types, zip(*block, strict=True)))
            if original:
                columns[:1] = original.take(columns[0].to_pylist()).columns
            writer.write_table(arrow.table(columns, schema=schema))


class _ColumnType:
    """Finds the type that holds all of a column's values exactly. Text does, where no other will."""

    def __init__(self) -> None:
        self._kinds: set[type] = set()
        self._least = self._most = 0
        self._zoned: set[bool] = set()
        self._inferred: set[Any] = set()

    def add(self, values: Sequence[Any]) -> None:
        kinds = set(map(type, values))
        self._kinds |= kinds
        if int in kinds:
            whole = [value for value in values if type(value) is int]
            self._least, self._most = min(self._least, *whole), max(self._most, *whole)
        if datetime in kinds:
            self._zoned |= {value.tzinfo is not None for value in values if type(value) is datetime}
        if len(kinds) == 1 and kinds.isdisjoint((str, int, float, datetime, dict)):
            try:
                self._inferred.add(arrow.array(values).type)
            except (*_UNREADABLE, TypeError):
                self._kinds.add(str)

    def arrow_type(self) -> Any:
        if self._kinds == {int} and self._least >= -(2**63) and self._most < 2**63:
            return arrow.int64()
        if self._kinds == {int} and self._least >= 0 and self._most < 2**64:
            return arrow.uint64()
        if self._kinds in ({float}, {int, float}) and max(-self._least, self._most) <= 2**53:
            return arrow.float64()
        if self._kinds in ({datetime}, {datetime, date}) and len(self._zoned) == 1:
            return arrow.timestamp("us", "UTC" if True in self._zoned else None)
        inferred = self._inferred - {arrow.list_(arrow.null())} or self._inferred
        # An object has no fixed fields, so it is written as JSON.
        if len(self._kinds) == len(inferred) == 1 and "struct" not in str(kind := next(iter(inferred))):
            return kind
        return arrow.string()


def _array(kind: Any, values: Sequence[Any]) -> Any:
    if kind == arrow.string():
        values = [None if value is None else as_text(value) for value in values]
    elif arrow.types.is_timestamp(kind):  # a workbook gives midnight as a date
        values = [datetime(*value.timetuple()[:3]) if type(value) is date else value for value in values]
    return arrow.array(values, kind)
