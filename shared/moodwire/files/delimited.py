"""CSV and TSV, with whichever delimiter they use."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO

from moodwire.errors import InvalidInput
from moodwire.files import tables
from moodwire.files.lines import MIB, Overlong, bounded_lines
from moodwire.files.tables import HEADER_WITHIN, Row, RowOrRefusal, Table
from moodwire.posts.guessing.values import Kind
from moodwire.posts.layout import Fields
from moodwire.posts.post import Refusal
from moodwire.posts.records import MOST_FIELDS

LARGEST_ROW = 8 * MIB
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # with one column, nobody quotes their commas
_FENCES = ("```", "```csv", "```tsv")  # round a table that was pasted from a chat
_PADDING = re.compile(r'(?<!")" +(?=[\r\n]*$)')  # after a row's closing quote
_LINE_LOOKED_AT = 200_000  # characters, in choosing the delimiter
_EVEN_SHARE = 0.8
_MOST_REREADINGS = 8  # times the file's own size


def read_delimited(text: IO[str], fields: Fields) -> Table:
    lines = ("\n" if len(line) < 10 and line.rstrip() in _FENCES else line for line in bounded_lines(text, LARGEST_ROW))
    head = list(islice(lines, HEADER_WITHIN))
    delimiter = _delimiter_of_header(head, fields) or _delimiter_of_rows(head) or _NO_DELIMITER
    return tables.read_table(_split(chain(head, lines), delimiter), fields)


def is_table(head: Sequence[str], fields: Fields) -> bool:
    """For a file whose name does not say, and which may be one post a line."""
    if delimiter := _delimiter_of_header(head[:1], fields):
        reads_as_a_post = re.search(r"\w+ \w+ \w+ \w+|[!?]", head[0])
        return delimiter == _NO_DELIMITER or not reads_as_a_post
    if not (delimiter := _delimiter_of_rows(head)) or len(rows := _rows(head, delimiter)) < 2:
        return False
    kinds = {column.kind for column in tables.columns_of(rows)}
    return Kind.PROSE in kinds and (delimiter == "\t" or not kinds.isdisjoint(tables.TYPED))


def _rows(head: Sequence[str], delimiter: str) -> list[Row]:
    rows = _split((line[:_LINE_LOOKED_AT] for line in head), delimiter)
    return [(line, cells) for line, cells in rows if not isinstance(cells, Refusal) and tables.width(cells)]


def _delimiter_of_header(head: Sequence[str], fields: Fields) -> str | None:
    """The one that splits out the widest header with a name for the text."""
    widths = {}
    for delimiter in _DELIMITERS:
        rows = _rows(head, delimiter)
        named = [cells for _, cells in rows if any(tables.names_the_text(cell, fields) for cell in cells)]
        if named and (place := tables.find_header(rows, fields)) is not None and rows[place][1] in named:
            widths[delimiter] = len(rows[place][1])
    if not widths:
        return None
    widest = max(widths, key=widths.__getitem__)
    return widest if widths[widest] > 1 else _NO_DELIMITER


def _delimiter_of_rows(head: Sequence[str]) -> str | None:
    """The one that splits most rows into the same number of cells."""
    widths = {}
    for delimiter in _DELIMITERS:
        rows = _rows(head, delimiter)
        rows = rows[-max(len(rows) // 2, 2) :]  # any title is in the first half
        # Some rows may end in a spare delimiter, so each counts under both of its widths.
        sizes = Counter(size for _, cells in rows for size in {len(cells), len(cells) - (cells[-1] == "")})
        cells, count = max(sizes.items(), key=lambda size: (size[1], size[0]), default=(0, 0))
        if cells < 2 or count < _EVEN_SHARE * len(rows):
            continue
        is_punctuation = not any(re.search(rf"{re.escape(delimiter)}[^ ]", line) for line in head)
        if not is_punctuation or any(column.kind in tables.TYPED for column in tables.columns_of(rows)):
            widths[delimiter] = (delimiter == "\t", count, cells)
    return max(widths, key=widths.__getitem__, default=None)


def _split(lines: Iterable[str], delimiter: str) -> Iterator[RowOrRefusal]:
    """A quote that never closes properly is taken as text, so that it cannot swallow the rows after it."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LARGEST_ROW))  # the module has no limit for each reader
    feed = _Feed(lines)
    while True:
        try:
            for row in csv.reader(feed, delimiter=delimiter, skipinitialspace=True, strict=True):
                if isinstance(feed.taken[0], Overlong):
                    yield feed.number, Refusal("a row may be at most 8 MiB")
                else:
                    yield feed.number, _within_limit(row)
                feed.end_row()
            return
        except csv.Error:
            yield feed.number, _within_limit(feed.taken[0].rstrip("\r\n").split(delimiter))
            feed.end_row_at_first_line()


def _within_limit(cells: list[str]) -> Sequence[str] | Refusal:
    if len(cells) <= MOST_FIELDS:
        return cells
    if any(islice(cells, MOST_FIELDS, None)):
        return Refusal(f"the row has {len(cells):,} cells; the limit is {MOST_FIELDS:,}")
    return cells[:MOST_FIELDS]


class _Feed:
    """The lines for csv.reader, remembering those of the row in hand so that they can be read again."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines, self._again = iter(lines), deque[str]()
        self._row_size = self._read = self._reread = 0
        self.taken: list[str] = []
        self.number = 1

    def __iter__(self) -> Iterator[str]:
        while (line := self._again.popleft() if self._again else next(self._lines, None)) is not None:
            self._row_size += len(line)
            # Within an open quote there is no telling where the row ends, and a guess would make false posts.
            if self._row_size > LARGEST_ROW or (isinstance(line, Overlong) and (line or self.taken)):
                raise InvalidInput(f"line {self.number}: a row may be at most 8 MiB; does a quote never close?")
            self.taken.append(line)
            yield _PADDING.sub('"', line) if '" ' in line else line

    def end_row(self) -> None:
        self.number += len(self.taken)
        self._read += self._row_size
        self._row_size = 0
        self.taken.clear()

    def end_row_at_first_line(self) -> None:
        self._again.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]
        self._reread += self._row_size
        self._row_size = len(self.taken[0])
        if self._reread > _MOST_REREADINGS * self._read + 2 * LARGEST_ROW:
            raise InvalidInput(f"line {self.number}: too many quotes never close; is this CSV?")
        self.end_row()
