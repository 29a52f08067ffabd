"""The records of JSON Lines, and of a JSON document, each with its line number."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from decimal import Decimal
from typing import IO, Any

import ijson
import orjson

from moodwire.errors import InvalidInput
from moodwire.files.lines import MIB, Numbered, Overlong, bounded_lines
from moodwire.posts.fields import parse_json
from moodwire.posts.guessing.wrappers import is_aside
from moodwire.posts.post import Refusal

ARCHIVE_PREFIX = re.compile(r"\s*window\.YTD\.[\w.]+\s*=")
COMMENTS = ("```", "//", "#")
LARGEST_RECORD = 64 * MIB
_LARGEST_WHOLE_WRAPPER = 8 * MIB
_TOO_LARGE = "a JSON record may be at most 64 MiB"
_BAD_BYTE = "it has a byte of another encoding (see --encoding)"
_READ = 1 << 16
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_PAST_64_BITS = b"0" * 20
_END_OF_MAP, _END_OF_ARRAY = ("end_map", None), ("end_array", None)

# What people's files have and the standard forbids, each with what ijson is given in its place.
_LIBERTIES = (
    (re.compile(r"\n(?:```|#)[^\n]*"), "\n"),
    (re.compile(r",(?=[ \t]*\n\s{0,80}[\]}])|;(?<=\];)(?=[ \t]*\n)"), ""),
    (re.compile(r"""":(?<=[^\\\s:,\[{]":) ?(?:NaN|-?Infinity)\b"""), '":null'),
)
_LAST_COMMA = re.compile(r",(?= ?\]\s*\Z)")
_SURROGATE_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))")
_BEFORE_OBJECT = re.compile(r"(?=\{)")

Events = Iterator[tuple[str, Any]]


def line_records(text: IO[str]) -> Numbered:
    for number, line in enumerate(bounded_lines(text, LARGEST_RECORD), 1):
        try:
            record = _quickly_parsed(line)
        except ValueError:
            content = line.strip().lstrip("\ufeff").removesuffix(",")
            if isinstance(line, Overlong):
                record = Refusal(_TOO_LARGE)
            elif not content or content.startswith(COMMENTS):
                continue
            else:
                record = _parsed_or_refused(content)
        yield number, record


def _quickly_parsed(line: str) -> Any:
    encoded = line.encode()
    if _PAST_64_BITS in encoded.translate(_DIGITS_AS_ZEROS):
        raise ValueError("orjson would round this number")
    return orjson.loads(encoded)


def _parsed_or_refused(line: str) -> Any:
    try:
        return parse_json(line)
    except InvalidInput as error:
        return Refusal(str(error))


def document_records(text: IO[str], holds_posts: Callable[[Sequence[Any]], bool]) -> Numbered:
    """The items of a top-level array one at a time, or each of several objects.

    An object too large to hold whole gives up the items of those arrays in it of which `holds_posts` is true.
    """
    source = _Source(text)
    events: Events = ijson.basic_parse(source, buf_size=LARGEST_RECORD, multiple_values=True, allow_comments=True)
    try:
        for event, value in events:
            line = source.line
            if event == "start_array":
                for item in iter(events.__next__, _END_OF_ARRAY):
                    source.pending = 0
                    yield source.line, source.checked(_value(*item, events))
            elif event != "start_map":
                yield line, source.checked(_value(event, value, events))
            elif (record := (yield from _wrapper(events, source, holds_posts))) is not None:
                yield line, source.checked(record)
            source.pending = 0
    except InvalidInput:
        raise
    except RecursionError:
        raise InvalidInput(f"line {source.line}: the JSON is nested too deeply") from None
    except (SystemError, ArithmeticError):  # ijson's way of passing on that Python refused a number
        raise InvalidInput(f"line {source.line} or soon after: a number is too long") from None
    except (ijson.JSONError, ValueError) as error:
        if source.has_begun:
            reason = str(error).partition("\n")[0][:80]
            raise InvalidInput(f"line {max(source.line, 1)} or soon after: not valid JSON: {reason}") from None


def _value(event: str, value: Any, events: Events) -> Any:
    if event == "start_map":
        return {key: _value(*next(events), events) for _, key in iter(events.__next__, _END_OF_MAP)}
    if event == "start_array":
        return [_value(*item, events) for item in iter(events.__next__, _END_OF_ARRAY)]
    return float(value) if type(value) is Decimal else value


def _wrapper(
    events: Events, source: "_Source", holds_posts: Callable[[Sequence[Any]], bool]
) -> Generator[tuple[int, Any], None, dict[str, Any] | None]:
    """Returns the object, or None if it was large and its posts were yielded."""
    record: dict[str, Any] = {}
    has_yielded = False
    for _, key in iter(events.__next__, _END_OF_MAP):
        event, value = next(events)
        if is_aside(key) or event not in ("start_map", "start_array"):
            record[key] = _value(event, value, events)
            continue
        if event == "start_map":
            record[key] = yield from _wrapper(events, source, holds_posts)
            has_yielded |= record[key] is None
            continue
        items, lines = record.setdefault(key, []), []
        is_streaming = is_judged = False
        for item in iter(events.__next__, _END_OF_ARRAY):
            lines.append(source.line)
            items.append(_value(*item, events))
            if not is_judged and source.pending > _LARGEST_WHOLE_WRAPPER:
                is_judged, is_streaming = True, holds_posts(items[:100])
            if is_streaming:
                yield from zip(lines, source.checked(items), strict=False)
                items, lines, source.pending, has_yielded = [], [], 0, True
                record[key] = items
    if has_yielded:
        rest = [value for key, value in record.items() if isinstance(value, list) and not is_aside(key)]
        yield from ((source.line, item) for items in rest if holds_posts(items) for item in items)
    return None if has_yielded else record


class _Source:
    """The file as ijson reads it. It keeps the line number and the size of the record in hand, which ijson does not."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._pieces = self._split()
        self.line = 1
        self.pending = 0
        self.has_begun = False
        self._has_bad_byte = False

    def checked(self, record: Any) -> Any:
        """The record just read, or a refusal if it had a byte of another encoding."""
        if not self._has_bad_byte:
            return record
        self._has_bad_byte = False
        if not isinstance(record, dict):  # of many strings or records, there is no telling which
            raise InvalidInput(f"line {max(self.line, 1)} or soon after: {_BAD_BYTE}")
        return Refusal(_BAD_BYTE)

    def read(self, size: int) -> bytes:
        return next(self._pieces, b"") if size else b""

    def _split(self) -> Iterator[bytes]:
        """A piece starts at each brace, so that `line` is that of the object that ijson has just opened."""
        for block in self._blocks():
            self.has_begun = self.has_begun or bool(block.strip())
            # ijson reads an unfinished string again with each piece, so a long one must come in few.
            for piece in _BEFORE_OBJECT.split(block) if len(block) < 4 * _READ else [block]:
                self.pending += len(piece)
                if piece:
                    yield self._encoded(piece)
                    self.line += piece.count("\n")

    def _encoded(self, piece: str) -> bytes:
        try:
            return piece.encode()
        except UnicodeEncodeError:
            self._has_bad_byte = True
            return piece.encode(errors="replace")

    def _blocks(self) -> Iterator[str]:
        block = "\n" + self._text.read(_READ)
        self.line -= 1
        if prefix := ARCHIVE_PREFIX.match(block):
            block = "\n" + block[prefix.end() :]
        while block:
            if self.pending + len(block) > LARGEST_RECORD:
                raise InvalidInput(f"line {self.line}: {_TOO_LARGE}")
            more = self._text.read(max(_READ, len(block), self.pending // 4))
            # No liberty or escape spans the place before a brace.
            cut = max(block.rfind("{"), 0) if more else len(block)
            yield _standard(block[:cut] if more else _LAST_COMMA.sub("", block) + "\n")
            block = block[cut:] + more


def _standard(block: str) -> str:
    for liberty, standard in _LIBERTIES:
        block = liberty.sub(standard, block)
    # ijson would turn half an emoji into a question mark, or stop at it.
    return _SURROGATE_ESCAPE.sub(lambda escape: "\ufffd" if escape[1] else escape[0], block)
