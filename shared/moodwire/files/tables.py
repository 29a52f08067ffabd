"""From rows of cells to records: finding a table's header, or that it has none."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile
from typing import Any

from moodwire.errors import AmbiguousInput, InvalidInput
from moodwire.files.lines import Numbered
from moodwire.posts.guessing.columns import is_text_name, is_usual_text_name
from moodwire.posts.guessing.values import Column, Kind, kind_of
from moodwire.posts.layout import Cells, Fields, find_given
from moodwire.posts.post import Refusal
from moodwire.posts.records import MOST_FIELDS

Row = tuple[int, Sequence[Any]]  # its line number, and its cells
RowOrRefusal = tuple[int, Sequence[Any] | Refusal]

HEADER_WITHIN = 40  # rows
TYPED = (Kind.NUMBER, Kind.TIME, Kind.CLOCK)
_LONGEST_NAME = 300


@dataclass
class Table:
    records: Numbered
    columns: list[str] = field(default_factory=list)
    title_rows: int = 0  # left out, above the header


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def width(cells: Sequence[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def names_the_text(cell: Any, fields: Fields) -> bool:
    if not isinstance(cell, str) or len(cell) > _LONGEST_NAME:
        return False
    if fields.text and not fields.text.isdecimal():
        return find_given(fields.text, [cell]) is not None
    return is_usual_text_name(cell)


def columns_of(rows: Sequence[Row]) -> list[Column]:
    count = min(max((len(cells) for _, cells in rows), default=0), MOST_FIELDS)
    return [
        Column(f"column {at + 1}", [cells[at] if at < len(cells) else None for _, cells in rows]) for at in range(count)
    ]


def find_header(head: Sequence[Row], fields: Fields) -> int | None:
    """Its place among these rows, none of which is blank."""
    named = [place for place, (_, cells) in enumerate(head) if any(names_the_text(cell, fields) for cell in cells)]
    # A title may be a column's name too, but is narrower than the header.
    for place in sorted(named[:2], key=lambda place: width(head[place][1]) < 2):
        if place == 0 or _likeness(head[place][1], columns_of(head[place + 1 :] or head[:place])) <= 0:
            return place
    usual_width = _usual_width(head)
    wide = [place for place, (_, cells) in enumerate(head) if width(cells) >= usual_width]
    for place in wide[:1]:
        if _is_unfamiliar_header(head[place][1], columns_of(head[place + 1 :])):
            return place
    return None


def _usual_width(head: Sequence[Row]) -> int:
    widths = sorted(width(cells) for _, cells in head[len(head) // 2 :])  # any title is in the first half
    return widths[len(widths) // 2]


def _title_lines(head: Sequence[Row]) -> set[int]:
    """Of a table with no header: its first rows, while they are narrow and unlike the rest."""
    widest_title, columns = min(_usual_width(head) - 1, 2), columns_of(head[len(head) // 2 :])
    titles = takewhile(lambda row: width(row[1]) <= widest_title and _likeness(row[1], columns) <= 0, head)
    return {line for line, _ in titles}


def _likeness(cells: Sequence[Any], columns: Sequence[Column]) -> int:
    """Above zero for a row like those of these columns, and below it for one that is not."""
    votes = 0
    for cell, column in zip(cells, columns, strict=False):
        if is_blank(cell):
            continue
        if column.kind in TYPED:
            votes += 1 if kind_of(cell) is column.kind else -1
        elif column.kind is Kind.WORD and cell in column.cells:  # a label
            votes += 1
    return votes


def _is_unfamiliar_header(cells: Sequence[Any], columns: Sequence[Column]) -> bool:
    names = [str(cell).strip() for cell in cells if not is_blank(cell)]
    if len(names) > 1 and names == [str(number) for number in range(len(names))]:  # pandas numbers its columns
        return True
    if likeness := _likeness(cells, columns):
        return likeness < 0
    kinds = [kind_of(name) for name in names]
    if len(names) == 1:
        return kinds == [Kind.WORD] and is_text_name(names[0])
    return all(kind is Kind.WORD for kind in kinds)


def _posts_above(above: Sequence[Row], header: Row, below: Sequence[Row]) -> list[Row]:
    """The rows that belong to the table though the header follows them, as in a file that was sorted or joined."""
    if width(header[1]) == 1:
        is_title = len(above) == 1 or (bool(above) and above[-1][0] < header[0] - 1)
        return [] if is_title else list(above)
    columns = columns_of(below or above)

    def fits(cells: Sequence[Any]) -> bool:
        if width(cells) < 2 or len(cells) != len(header[1]):
            return False
        has_prose = any(
            column.kind is kind_of(cell) is Kind.PROSE for cell, column in zip(cells, columns, strict=False)
        )
        likeness = _likeness(cells, columns)
        return likeness > 0 or (likeness == 0 and has_prose)

    return [row for row in above if fits(row[1])]


def read_table(rows: Iterable[RowOrRefusal], fields: Fields) -> Table:
    filled = (row for row in rows if isinstance(row[1], Refusal) or not all(map(is_blank, row[1])))
    first = list(islice(filled, HEADER_WITHIN))
    head = [(line, cells) for line, cells in first if not isinstance(cells, Refusal)]
    if not head:
        return Table(iter(first))
    place = find_header(head, fields)
    header: Sequence[Any] = ()
    if place is None:
        left_out = _title_lines(head)
        names = [""] * max(len(cells) for line, cells in head if line not in left_out)
    else:
        header = head[place][1]
        names = ["" if cell is None else str(cell).strip() for cell in header]
        kept = _posts_above(head[:place], head[place], head[place + 1 :])
        left_out = {line for line, _ in head[:place]} - {line for line, _ in kept}
    keys = _keys(names, fields)
    body = (
        row for row in chain(first, filled) if row[0] not in left_out and row[1] != header
    )  # joined files repeat it
    unnamed = [] if place is None else [key for key, name in zip(keys, names, strict=True) if not name]
    return Table(_records(body, keys, unnamed), keys, len(left_out))


def _keys(names: Sequence[str], fields: Fields) -> list[str]:
    if len(names) > MOST_FIELDS:
        raise InvalidInput(f"the table has {len(names):,} columns; the limit is {MOST_FIELDS:,}")
    keys: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        if name in keys and names_the_text(name, fields) and not (fields.text or "").isdecimal():
            raise AmbiguousInput(
                f"two columns are called {name!r}; choose one by its number, as in --text-field {number}"
            )
        key = name or f"column {number}"
        while key in keys:
            key += f" {number}"
        keys[key] = None
    return list(keys)


def _records(rows: Iterator[RowOrRefusal], keys: Sequence[str], unnamed: Sequence[str]) -> Numbered:
    for line, row in rows:
        if isinstance(row, Refusal):
            yield line, row
        elif len(row) > len(keys) and not all(map(is_blank, row[len(keys) :])):
            yield (
                line,
                Refusal(f"the row has {len(row)} cells and the table {len(keys)}; is a post missing its quotes?"),
            )
        else:
            cells = Cells(zip(keys, row, strict=False))
            if len(row) < len(keys):
                cells.update(dict.fromkeys(keys[len(row) :]))
            for key in unnamed:
                if is_blank(cells[key]):
                    del cells[key]
            yield line, cells
