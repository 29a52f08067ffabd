"""Writing results beside the user's own columns."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import orjson
from xopen import xopen

from moodwire.errors import InvalidInput
from moodwire.files.spreadsheets import as_text, csv_lines
from moodwire.posts.batches import batched
from moodwire.posts.labels import CLASSES
from moodwire.posts.result import Outcome

PREFIX = "moodwire_"
_FORMS = {".csv": "csv", ".tsv": "tsv", ".parquet": "parquet", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_ALWAYS = ("label", "score", *(f"p_{name}" for name in CLASSES), "model")
_WHEN_USED = (
    "lang",
    "emotion",
    "topic",
    "targets",
    "topic_id",
    "topic_name",
    "explanation",
    "skipped",
    "deleted",
    "error",
)

Row = tuple[dict[str, Any], Outcome]  # the user's columns, and the result


def output_form(path: Path) -> str:
    form = next((_FORMS[suffix.lower()] for suffix in reversed(path.suffixes[-2:]) if suffix.lower() in _FORMS), None)
    if form is None:
        raise InvalidInput(f"--output must end in one of {', '.join(_FORMS)}")
    if not path.parent.is_dir():
        raise InvalidInput(f"there is no folder {path.parent} for --output")
    return form


def write_results(path: Path, rows: Iterable[Row]) -> None:
    """Rows wait on disk until every column is known. The file appears whole or not at all."""
    form = output_form(path)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".moodwire-") as folder:
        partial = Path(folder, path.name)
        with Path(folder, "rows").open("w+b") as spool:
            types = _spool(rows, spool)
            theirs = [name for side, name in types if side == 0]
            ours = [name for name in (*_ALWAYS, *_WHEN_USED) if name in _ALWAYS or (1, name) in types]
            header, columns = theirs + _clear_of(ours, theirs), [*((0, n) for n in theirs), *((1, n) for n in ours)]
            spool.seek(0)
            table = ([row[side].get(name) for side, name in columns] for row in map(orjson.loads, spool))
            if form == "parquet":
                _write_parquet(partial, header, [types[column] for column in columns], table)
            else:
                with xopen(partial, "wb", threads=0) as output:
                    output.writelines(_lines(form, header, table))
        partial.replace(path)


def _spool(rows: Iterable[Row], spool: IO[bytes]) -> dict[tuple[int, str], set[type]]:
    types: dict[tuple[int, str], set[type]] = defaultdict(set)
    for own, result in rows:
        ours: dict[str, Any] = {
            name: value for name, value in result.items() if value not in (None, []) and name != "meta"
        }
        ours |= {f"p_{name}": chance for name, chance in ours.pop("probabilities", {}).items()}
        try:
            line = orjson.dumps((own, ours), default=str, option=orjson.OPT_APPEND_NEWLINE)
        except orjson.JSONEncodeError:  # a refused row may hold what no file can
            own = {_printable(name): _printable(value) for name, value in own.items()}
            line = orjson.dumps((own, ours), option=orjson.OPT_APPEND_NEWLINE)
        spool.write(line)
        for side, values in enumerate((own, ours)):
            for name, value in values.items():
                types[side, name].add(type(value))
    return types


def _printable(value: Any) -> Any:
    return value if value is None else str(value).encode(errors="replace").decode()


def _clear_of(ours: list[str], theirs: list[str]) -> list[str]:
    """All of ours take the prefix if any clashes, so that it is plain which are whose."""
    taken = {name.casefold() for name in theirs}
    while not taken.isdisjoint(ours):
        ours = [PREFIX + name for name in ours]
    return ours


def _lines(form: str, header: list[str], table: Iterable[list[Any]]) -> Iterator[bytes]:
    if form == "jsonl":
        return (orjson.dumps(dict(zip(header, row, strict=True)), option=orjson.OPT_APPEND_NEWLINE) for row in table)
    return map(str.encode, csv_lines(header, table, "\t" if form == "tsv" else ","))


def _write_parquet(path: Path, header: list[str], types: list[set[type]], table: Iterable[list[Any]]) -> None:
    import pyarrow as arrow
    from pyarrow.parquet import ParquetWriter

    def column(kinds: set[type], values: Iterable[Any]) -> Any:
        kinds = kinds - {type(None)}
        for allowed, kind in (({bool}, arrow.bool_()), ({int}, arrow.int64()), ({int, float}, arrow.float64())):
            if kinds and kinds <= allowed:
                return arrow.array(values, kind)
        if kinds and all(issubclass(kind, datetime) for kind in kinds):
            return arrow.array(
                [value and datetime.fromisoformat(value) for value in values], arrow.timestamp("us", "UTC")
            )
        return arrow.array([None if value is None else str(as_text(value)) for value in values], arrow.string())

    schema = arrow.schema([(name, column(kinds, []).type) for name, kinds in zip(header, types, strict=True)])
    with ParquetWriter(path, schema) as writer:
        for rows in batched(table, 10_000):
            writer.write_table(arrow.table(list(map(column, types, zip(*rows, strict=True))), schema=schema))
