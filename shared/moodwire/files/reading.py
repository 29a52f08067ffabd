"""Reading a file of posts, whatever its form, in bounded memory."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from moodwire.errors import InvalidInput
from moodwire.files.lines import MIB, Numbered
from moodwire.files.opening import FileOptions, OpenFile
from moodwire.files.tables import HEADER_WITHIN
from moodwire.posts.fields import json_size
from moodwire.posts.guessing.reader import GuessingReader
from moodwire.posts.guessing.wrappers import Unwrapper, is_plainly_a_post
from moodwire.posts.layout import FLAGS, Cells, Fields, find_given
from moodwire.posts.platforms.plain import Plain, Record
from moodwire.posts.post import Event, Refusal
from moodwire.posts.records import RecordReader, as_record

__all__ = ["Entry", "FileOptions", "PostFile", "read_file"]

_SAMPLE_RECORDS = 2_000
_SAMPLE_BYTES = 4 * MIB
_PART_NAMES = {
    "text": "text",
    "id": "id",
    "created_at": "time",
    "author": "author",
    "topic": "topic",
    "lang": "language",
}


class Entry(NamedTuple):
    line: int
    record: Any  # as the file has it, without any wrapper
    event: Event | Refusal


class PostFile:
    """Iterate for its entries, in order; `-` is standard input."""

    def __init__(self, path: str | Path, options: FileOptions | None = None) -> None:
        self._path, self._options = Path(path), options or FileOptions()
        self._file: OpenFile | None = None
        self._reader = GuessingReader()
        self.fields = self._options.fields  # with column numbers turned into names, once the file is open
        self.passed_over = 0

    def __iter__(self) -> Iterator[Entry]:
        try:
            with ExitStack() as stack:
                self._file = OpenFile(self._path, self._options, stack)
                yield from self._entries(self._file)
        except (InvalidInput, OSError, UnicodeError) as error:
            raise InvalidInput(f"{self._path}: {getattr(error, 'strerror', None) or error}") from None

    def fraction_read(self) -> float | None:
        return self._file.fraction_read() if self._file else None

    def parquet_path(self) -> Path | None:
        """The file, if it is Parquet and can be opened again."""
        file = self._file
        return self._path if file and file.format == "parquet" and not (file.is_live or file.is_compressed) else None

    def own_columns(self, entry: Entry) -> Record:
        """A plain record as it came. Of a platform's, the post that it holds."""
        record, event = entry.record, entry.event
        if isinstance(event, Refusal):
            return record if isinstance(record, dict) else {}
        if isinstance(record, Cells) or (type(record) is dict and self._reader.unwrapped(record) is None):
            return record
        plain = as_record(event)
        return {**plain.pop("meta", {}), **plain}

    def notes(self) -> list[str]:
        """What the reading took for granted, where that was more than moodwire's own names in UTF-8."""
        if not (file := self._file):
            return []
        notes = []
        if (layout := self._reader.first_layout) and (
            layout.guessed or layout.paths["text"] != ("text",) or layout.others
        ):
            names = {role: repr(".".join(path))[:60] for role, path in layout.paths.items()}
            if layout.time and layout.time.clock:
                names["created_at"] += f" and {layout.time.clock!r}"
            if layout.time and layout.time.zone:
                names["created_at"] += f" in {layout.time.zone!r}"
            served = [f"{part} from {names[role]}" for role, part in _PART_NAMES.items() if role in names]
            lacking = [role for role in ("id", "created_at") if role not in names and not self.fields.given(role)]
            notes.append(", ".join([*served, *(f"no {_PART_NAMES[role]} (see {FLAGS[role]})" for role in lacking)]))
        if count := file.table.title_rows:
            notes.append(f"{count} {'row' if count == 1 else 'rows'} above the table left out")
        if not file.encoding.lower().startswith(("utf", "ascii")):
            notes.append(f"read as {file.encoding} (see --encoding)")
        return notes

    def _entries(self, file: OpenFile) -> Iterator[Entry]:
        self.fields = _by_name(self._options.fields, file.table.columns)
        # Looking ahead settles what one row cannot, but must not hold up a live pipe.
        is_lines = file.format in ("jsonl", "lines")
        look_ahead = (0 if is_lines else HEADER_WITHIN - 1) if file.is_live else _SAMPLE_RECORDS
        records = self._unwrapped(file.table.records, may_wait=look_ahead > 0)
        head = list(_first_few(records, look_ahead))
        reader = self._reader = self._reader_for([record for _, record in head if isinstance(record, dict)])
        for line, record in chain(head, records):
            events = (record,) if isinstance(record, Refusal) else reader(record)
            if not events:
                self.passed_over += 1
            for event in events:
                if isinstance(event, Refusal):
                    event.line = line
                yield Entry(line, record, event)

    def _unwrapped(self, records: Numbered, *, may_wait: bool) -> Numbered:
        unwrap = Unwrapper(RecordReader(self.fields))
        first = list(islice(records, 2 if may_wait else 0))
        is_whole_file = len(first) == 1
        for line, record in chain(first, records):
            if type(record) is Cells or (type(record) is dict and is_plainly_a_post(record)):
                yield line, record
                continue
            inside = unwrap(record, is_whole_file=is_whole_file)
            if not inside:
                self.passed_over += 1
            for inner in inside:
                yield line, inner

    def _reader_for(self, head: Sequence[Record]) -> GuessingReader:
        keys = list(dict.fromkeys(key for record in head for key in record))
        for role, flag in FLAGS.items():
            given = self.fields.given(role)
            if head and given and given != "none" and find_given(given, keys) is None:
                raise InvalidInput(f"{flag} names {given!r}, but the fields are: {', '.join(keys)[:200]}")
        plain_reader = RecordReader(self.fields)
        sample = [record for record in head if _is_plain(record, plain_reader)]
        reader = GuessingReader(self.fields, sample, stop_if_ambiguous=True)
        if sample and isinstance(sample[0], Cells):
            reader.layout(Cells({key: None for row in sample for key in row}))  # a table with no text stops here
        return reader


def _is_plain(record: Record, reader: RecordReader) -> bool:
    try:
        return not isinstance(record, Plain) and reader.unwrapped(record) is None
    except InvalidInput:
        return False


def _first_few(records: Numbered, count: int) -> Numbered:
    size = 0
    for line, record in islice(records, count):
        yield line, record
        if (size := size + json_size(record)) > _SAMPLE_BYTES:
            return


def _by_name(fields: Fields, columns: Sequence[str]) -> Fields:
    names: dict[str, Any] = {}
    for role, flag in FLAGS.items():
        given = fields.given(role)
        if columns and given and given.isdecimal() and given not in columns:
            if not 1 <= int(given) <= len(columns):
                raise InvalidInput(f"{flag} {given} names no column; they count from 1 to {len(columns)}")
            names[role] = columns[int(given) - 1]
    return replace(fields, **names)


def read_file(path: str | Path, **fields: Any) -> Iterator[Event | Refusal]:
    """A file's posts, lazily. Keywords such as `text="body"` name its fields."""
    return (entry.event for entry in PostFile(path, FileOptions(Fields(**fields))))
