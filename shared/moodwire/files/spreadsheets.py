"""CSV and xlsx that a spreadsheet opens without running any of it."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import orjson

from moodwire.errors import InvalidInput
from moodwire.posts.fields import without_surrogates

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"-?[0-9]+([.,][0-9]+)?")
_CSV_PIECE = 1 << 18  # characters
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384
_LONGEST_EXACT_NUMBER = 10**15  # a spreadsheet keeps 15 digits


def as_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value, default=as_text)
    except orjson.JSONEncodeError:  # a number past 64 bits, or half an emoji
        return without_surrogates(json.dumps(value, default=as_text, ensure_ascii=False)).encode()


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value if value.isascii() else without_surrogates(value)
    if isinstance(value, dict | list | tuple):
        return as_json(value).decode()
    if isinstance(value, date | time):
        return value.isoformat()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _csv_cell(value: Any) -> Any:
    if value is None or isinstance(value, int | float | Decimal):
        return value
    text = as_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[Any]], delimiter: str = ",") -> Iterator[str]:
    text = io.StringIO()
    text.write("\ufeff")  # without the mark, Excel does not read UTF-8
    # All text is quoted: where Excel splits on semicolons, one inside a post would start a new cell.
    writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_csv_cell, header))
    for row in rows:
        writer.writerow(map(_csv_cell, row))
        if text.tell() > _CSV_PIECE:
            yield text.getvalue()
            text.seek(0)
            text.truncate()
    yield text.getvalue()


def write_xlsx(output: Path | IO[bytes], header: Sequence[str], rows: Iterable[Sequence[Any]], scratch: Path) -> None:
    """Text stays text, and so does a number too long for a spreadsheet. The rows wait in the folder `scratch`."""
    import xlsxwriter

    if len(header) > _SHEET_COLUMNS:
        raise InvalidInput(f"a sheet holds {_SHEET_COLUMNS:,} columns, and this has {len(header):,}")
    workbook = xlsxwriter.Workbook(output, {"constant_memory": True, "tmpdir": str(scratch), "use_zip64": True})
    patterns = {int: "0", datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}
    formats = {kind: workbook.add_format({"num_format": pattern}) for kind, pattern in patterns.items()}

    def new_sheet() -> Any:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        _write_row(sheet, 0, header, formats)
        return sheet

    sheet, line = new_sheet(), 1
    for row in rows:
        if line == _SHEET_ROWS:
            sheet, line = new_sheet(), 1
        _write_row(sheet, line, row, formats)
        line += 1
    workbook.close()


def _write_row(sheet: Any, line: int, row: Sequence[Any], formats: dict[type, Any]) -> None:
    for column, value in enumerate(row):
        if isinstance(value, bool):
            sheet.write_boolean(line, column, value)
        elif isinstance(value, int) and abs(value) < _LONGEST_EXACT_NUMBER:
            sheet.write_number(line, column, value, formats[int])
        elif isinstance(value, float) and math.isfinite(value):
            sheet.write_number(line, column, value)
        elif isinstance(value, Decimal) and len(value.as_tuple().digits) <= 15:
            sheet.write_number(line, column, float(value))
        elif type(value) in (datetime, date) and 1900 < value.year < 9999:
            in_utc = value.astimezone(UTC).replace(tzinfo=None) if getattr(value, "tzinfo", None) else value
            sheet.write_datetime(line, column, in_utc, formats[type(value)])
        elif type(value) is time and value.tzinfo is None:
            sheet.write_datetime(line, column, value, formats[time])
        elif value is not None:
            _write_text(sheet, line, column, as_text(value))


def _write_text(sheet: Any, line: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup, unescaped
        text += " "
    sheet.write_string(line, column, text)
