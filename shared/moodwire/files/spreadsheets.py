"""CSV that a spreadsheet opens without running any of it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson

from moodwire.posts.batches import batched

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"-?[0-9]+([.,][0-9]+)?")


def as_text(value: Any) -> Any:
    return orjson.dumps(value).decode() if isinstance(value, dict | list) else value


def _cell(value: Any) -> Any:
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else as_text(value)


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[Any]], delimiter: str = ",") -> Iterator[str]:
    def written(some: Iterable[Sequence[Any]]) -> str:
        text = io.StringIO()
        # All text is quoted: where Excel splits on semicolons, one inside a post would start a new cell.
        csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in some)
        return text.getvalue()

    yield "\ufeff" + written([header])  # without the mark, Excel does not read UTF-8
    yield from map(written, batched(rows))
