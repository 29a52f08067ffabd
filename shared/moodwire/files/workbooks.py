"""Reading xlsx workbooks, and the older kinds that calamine knows."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import IO, Any

from moodwire.errors import AmbiguousInput, InvalidInput
from moodwire.files import tables
from moodwire.files.lines import MIB
from moodwire.files.tables import HEADER_WITHIN, Row, Table
from moodwire.posts.guessing.values import Kind
from moodwire.posts.layout import Fields

Sheets = dict[str, Callable[[], Iterable[Sequence[Any]]]]  # each call starts a sheet's rows again

_MOST_CELLS_IN_MEMORY = 4_000_000  # calamine takes 32 bytes for each, filled or not
_MOST_EXPANSION = 200  # real sheets unpack to 5 to 30 times their size
_COLUMN_LETTERS = re.compile(rb"""\sr=["']([A-Za-z]+)""")
_ROW_NUMBER = re.compile(rb"""\sr=["'][A-Za-z]*([0-9]{1,12})""")
_LAST_ROW = 1_048_576
_WIDEST_GAP = 1_000  # columns


def read_workbook(source: IO[bytes], fields: Fields, sheet: str | None) -> Table:
    try:
        sheets = _streamed_sheets(source) if _is_too_large_to_load(source) else _loaded_sheets(source)
    except InvalidInput:
        raise
    except Exception as error:  # the readers raise whatever their zip and XML parsers do
        raise InvalidInput(f"not a workbook ({error}); if it is a zip archive, unpack it first") from None
    if sheet is not None and sheet not in sheets:
        raise InvalidInput(f"there is no sheet {sheet!r}, only {', '.join(map(repr, sheets))}")
    if not sheets:
        raise InvalidInput("the workbook has no sheet")
    if sheet is None:
        sheet = _sheet_with_posts(sheets, fields) if len(sheets) > 1 else next(iter(sheets))
    return tables.read_table(_rows(sheets[sheet]), fields)


def _sheet_with_posts(sheets: Sheets, fields: Fields) -> str:
    heads = {name: list(islice(_rows(rows), HEADER_WITHIN)) for name, rows in sheets.items()}
    named = [
        name
        for name, head in heads.items()
        if any(tables.names_the_text(cell, fields) for _, cells in head for cell in cells)
    ]
    with_prose = [name for name, head in heads.items() if Kind.PROSE in (c.kind for c in tables.columns_of(head))]
    candidates = [name for name in named if name in with_prose] or named or with_prose
    if len(candidates) > 1:
        listed = " and ".join(map(repr, candidates))
        raise AmbiguousInput(f"the sheets {listed} each have posts; choose one with --sheet")
    return (candidates or list(sheets))[0]


def _is_too_large_to_load(source: IO[bytes]) -> bool:
    """calamine is ten times as fast as openpyxl, but holds the whole rectangle up to a sheet's last cell."""
    if not zipfile.is_zipfile(source):
        return False
    with zipfile.ZipFile(source) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith((".xml", ".bin", ".rels"))]
        unpacked = sum(member.file_size for member in members)
        if unpacked > max(64 * MIB, _MOST_EXPANSION * sum(member.compress_size for member in members)):
            raise InvalidInput(
                f"the workbook unpacks to {unpacked // MIB:,} MiB, over {_MOST_EXPANSION} times its size"
            )
        sheets = (member for member in members if "sheet" in member.filename.lower())
        return any(_area(archive.open(member)) > _MOST_CELLS_IN_MEMORY for member in sheets)


def _area(sheet: IO[bytes]) -> int:
    """Found from the cells, since the size that a sheet declares is often wrong."""
    columns = rows = 0
    overlap = b""
    while columns * rows <= _MOST_CELLS_IN_MEMORY and (block := sheet.read(MIB)):
        block = overlap + block
        overlap = block[-32:]
        columns = max(columns, 1, *map(_column_number, set(_COLUMN_LETTERS.findall(block))))
        rows = max(rows, 1, *map(int, set(_ROW_NUMBER.findall(block))))
    return columns * rows


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[:8].upper())))


def _loaded_sheets(source: IO[bytes]) -> Sheets:
    from python_calamine import CalamineWorkbook

    source.seek(0)
    workbook = CalamineWorkbook.from_filelike(source)

    def rows(name: str) -> Iterable[Sequence[Any]]:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        return sheet.iter_rows(empty_as_none=True) if sheet.height else ()

    return {name: partial(rows, name) for name in workbook.sheet_names}


def _streamed_sheets(source: IO[bytes]) -> Sheets:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it drops
        workbook = openpyxl.load_workbook(source, read_only=True, data_only=True, keep_links=False)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # or it pads every row to the widest
    return {sheet.title: partial(sheet.iter_rows, values_only=True) for sheet in workbook.worksheets}


def _rows(read: Callable[[], Iterable[Sequence[Any]]]) -> Iterator[Row]:
    try:
        for line, row in enumerate(islice(read(), _LAST_ROW), 1):
            if cells := _without_strays(row):
                yield line, list(map(_whole_if_it_is, cells))
    except Exception as error:
        raise InvalidInput(f"the workbook is damaged: {error}") from None


def _without_strays(row: Sequence[Any]) -> Sequence[Any]:
    """Leaves out a cell that a slip of the keyboard put at the sheet's far edge."""
    if len(row) > _WIDEST_GAP:
        filled = [-1, *(at for at, cell in enumerate(row) if cell is not None)]
        ends = (last for last, following in pairwise(filled) if following - last > _WIDEST_GAP)
        row = row[: next(ends, filled[-1]) + 1]
    return () if all(map(tables.is_blank, row)) else row


def _whole_if_it_is(cell: Any) -> Any:
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 10**15 else cell
