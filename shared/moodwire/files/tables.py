"""Rows of CSV, TSV, xlsx and Parquet files, each with its line number."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import IO, Any

from moodwire.errors import AmbiguousInput, InvalidInput
from moodwire.posts.layout import Cells, Fields, is_text_column
from moodwire.posts.post import Refusal

Row = tuple[int, Sequence[Any]]
Numbered = Iterator[tuple[int, Any]]

HEADER_WITHIN = 40  # rows
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # with one column, nobody quotes their commas


def find_delimiter(head: Sequence[str], fields: Fields) -> tuple[str, int] | None:
    """The one that splits out the widest header, and that width."""
    widths = {d: header[1] for d in _DELIMITERS if (header := _find_header(list(_split(head, d)), fields))}
    return max(widths.items(), key=lambda item: item[1], default=None)


def delimited_records(lines: Iterable[str], fields: Fields) -> Numbered:
    lines = ("\n" if line.rstrip() in ("```", "```csv", "```tsv") else line for line in lines)  # pasted from a chat
    head = list(islice(lines, HEADER_WITHIN))
    delimiter, width = find_delimiter(head, fields) or (max(_DELIMITERS, key="".join(head[:1]).count), 0)
    delimiter = _NO_DELIMITER if width == 1 and delimiter not in "".join(head[:1]) else delimiter
    return _records(_split(chain(head, lines), delimiter), fields)


def workbook_records(source: IO[bytes], fields: Fields, sheet: str | None) -> Numbered:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(source)
        if sheet is not None and sheet not in workbook.sheet_names:
            raise InvalidInput(f"there is no sheet {sheet!r}, only {', '.join(map(repr, workbook.sheet_names))}")
        names = workbook.sheet_names if sheet is None else [sheet]
        loaded = ((name, workbook.get_sheet_by_name(name, load_merged_cells=False)) for name in names)
        sheets = {name: list(enumerate(cells.to_python(skip_empty_area=False), 1)) for name, cells in loaded}
    except CalamineError as error:
        raise InvalidInput(f"not a workbook ({error}); if it is a zip archive, unpack it first") from None
    with_posts = [name for name, rows in sheets.items() if _find_header(rows[:HEADER_WITHIN], fields)]
    if len(with_posts) > 1:
        raise AmbiguousInput(
            f"the sheets {' and '.join(map(repr, with_posts))} each have posts; choose one with --sheet"
        )
    rows = sheets[(with_posts or names)[0]]
    return _records(((line, list(map(_whole_if_it_is, row))) for line, row in rows), fields)


def parquet_records(source: IO[bytes]) -> Numbered:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        batches = ParquetFile(source, pre_buffer=False, buffer_size=1 << 20).iter_batches(1_000, use_threads=False)
        yield from enumerate((Cells(row) for batch in batches for row in batch.to_pylist()), 1)
    except pyarrow.ArrowException as error:
        raise InvalidInput(f"not a readable Parquet file: {error}") from None


def _whole_if_it_is(cell: Any) -> Any:
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 10**15 else cell


def _split(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """A quote that never closes properly is taken as text, so that it cannot swallow the rows after it."""
    source, again, taken = iter(lines), deque[str](), list[str]()
    padding = re.compile(r'(?<!")" +(?=[\r\n]*$)')  # after a row's closing quote

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(source, None)) is not None:
            taken.append(line)
            yield padding.sub('"', line) if '" ' in line else line

    number = 1
    while True:
        try:
            for row in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True):
                yield number, row
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            yield number, taken[0].rstrip("\r\n").split(delimiter)
            number += 1
            taken.clear()


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _find_header(head: Sequence[Row], fields: Fields) -> tuple[int, int] | None:
    """Its place and width. A title above it may be a column's name too, but is narrower."""
    candidates = [
        (place, sum(not _is_blank(cell) for cell in row))
        for place, (_, row) in enumerate(head)
        if any(isinstance(cell, str) and is_text_column(cell, fields) for cell in row)
    ]
    return max(candidates[:2], key=lambda candidate: (min(candidate[1], 2), -candidate[0]), default=None)


def _records(rows: Iterator[Row], fields: Fields) -> Numbered:
    filled = ((line, row) for line, row in rows if not all(map(_is_blank, row)))
    head = list(islice(filled, HEADER_WITHIN))
    if not head:
        return
    found = _find_header(head, fields)
    header = head[found[0] if found else 0][1]
    names = [str(cell).strip() for cell in header]
    if not found:
        wanted = (
            f"no column is called {fields.text!r}" if fields.text else "no column has a usual name for a post's text"
        )
        raise InvalidInput(f"{wanted}; name it with --text-field. The first row is: {', '.join(names)[:200]}")
    if repeated := [name for name in names if name and names.count(name) > 1 and is_text_column(name, fields)]:
        raise AmbiguousInput(f"two columns are called {repeated[0]!r}; rename one, and choose with --text-field")
    keys = [
        name if name and name not in names[:at] else f"{name or 'column'} {at + 1}" for at, name in enumerate(names)
    ]
    unnamed = [key for key, name in zip(keys, names, strict=True) if not name]
    for line, row in chain(head[found[0] + 1 :], filled):
        if row == header:  # files that were joined repeat their header
            continue
        if len(row) > len(keys) and not all(map(_is_blank, row[len(keys) :])):
            yield (
                line,
                Refusal(f"the row has {len(row)} cells and the header {len(keys)}; is a post missing its quotes?"),
            )
            continue
        cells = Cells(zip_longest(keys, row[: len(keys)]))
        for key in unnamed:
            if _is_blank(cells[key]):
                del cells[key]
        yield line, cells
