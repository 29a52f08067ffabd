"""The records of JSON Lines, of a JSON array and of the X archive, each with its line number."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

from moodwire.errors import InvalidInput
from moodwire.posts.fields import parse_json
from moodwire.posts.post import Refusal

ARCHIVE_PREFIX = re.compile(r"\s*window\.YTD\.[\w.]+\s*=")
LARGEST_RECORD = 64 * 1024 * 1024
_BETWEEN_RECORDS = re.compile(r"(?:[\s,\[\];]+|```\w*|(?://|#).*\n)*")
_READ = 1 << 16


def line_records(lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        if (line := line.strip().lstrip("\ufeff").removesuffix(",")) and not line.startswith(("```", "//", "#")):
            try:
                yield number, parse_json(line)
            except InvalidInput as error:
                yield number, Refusal(str(error))


def document_records(text: IO[str]) -> Iterator[tuple[int, Any]]:
    """The items of a top-level array one at a time, or each of several indented objects."""
    decode = json.JSONDecoder().raw_decode
    buffer = text.read(_READ)
    at, line = prefix.end() if (prefix := ARCHIVE_PREFIX.match(buffer)) else 0, 1
    while True:
        start = between.end() if (between := _BETWEEN_RECORDS.match(buffer, at)) else at
        try:
            record, end = decode(buffer, start)
        except (ValueError, RecursionError) as error:
            pending = len(buffer) - at
            if pending < LARGEST_RECORD and (more := text.read(max(_READ, pending))):
                buffer, at = buffer[at:] + more, 0
                continue
            if start < len(buffer):
                line += buffer.count("\n", at, getattr(error, "pos", start))
                reason = getattr(error, "msg", "nested too deeply")
                raise InvalidInput(f"line {line}: not valid JSON, or a record over 64 MiB: {reason}") from None
            return
        yield line + buffer.count("\n", at, start), record
        at, line = end, line + buffer.count("\n", at, end)
