"""Writing results beside the user's own columns."""

import os
import pickle
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from xopen import xopen

from moodwire.errors import InvalidInput
from moodwire.files.lines import MIB
from moodwire.files.spreadsheets import as_json, as_text, csv_lines, write_xlsx
from moodwire.posts.labels import CLASSES

PREFIX = "moodwire_"
_FORMS = {".csv": "csv", ".tsv": "tsv", ".xlsx": "xlsx", ".parquet": "parquet", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_ALWAYS = ("label", "score", *(f"p_{name}" for name in CLASSES), "model")
_WHEN_USED = ("topic", "targets", "topic_id", "topic_name", "explanation", "skipped", "deleted", "error")
# Exports often have columns with these names, so each takes the prefix alone, and `label` stays `label`.
_INDEPENDENT = ("lang", "emotion", "repaired_text")
_BLOCK_BYTES = 4 * MIB


def output_form(path: Path) -> str:
    form = next((_FORMS[suffix.lower()] for suffix in reversed(path.suffixes[-2:]) if suffix.lower() in _FORMS), None)
    if form is None or (form in ("xlsx", "parquet") and path.suffix.lower() not in _FORMS):
        raise InvalidInput(f"--output must end in one of {', '.join(_FORMS)}")
    if not path.parent.is_dir():
        raise InvalidInput(f"there is no folder {path.parent} for --output")
    if path.exists() and not path.is_file():
        raise InvalidInput(f"--output {path} is there already, and is not a file")
    return form


def term_columns(terms: Iterable[str]) -> list[str]:
    return [f"{term}_{part}" for term in terms for part in ("label", "score")]


def flat_result(result: Mapping[str, Any]) -> dict[str, Any]:
    """With a column for each probability, and two for each watch term."""
    flat = {name: value for name, value in result.items() if value is not None and value != [] and name != "meta"}
    flat |= {f"p_{name}": chance for name, chance in flat.pop("probabilities", {}).items()}
    for target in flat.get("targets", ()):
        flat |= zip(term_columns([target["topic"]]), (target["label"], target["score"]), strict=True)
    return flat


class _Spool:
    """Rows on disk, in a file with no name, so that no way of ending the process leaves them behind."""

    def __init__(self, folder: Path) -> None:
        self.file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (its owner closes it)
        self.names: dict[str, None] = {}

    def add(self, row: dict[str, Any], note: Any = None) -> None:
        if not self.names.keys() >= row.keys():
            self.names.update(dict.fromkeys(row))
        try:
            pickle.dump((note, row), self.file)
        except RecursionError:  # a refused record
            pickle.dump((note, {}), self.file)

    def __iter__(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        self.file.seek(0)
        with suppress(EOFError):
            while True:
                yield pickle.load(self.file)


class ResultFile:
    """Takes the user's rows and their results, each in order, and writes them once every column is known."""

    def __init__(self, path: Path, terms: Sequence[str] = ()) -> None:
        self._form = output_form(path)
        self._name, self._path, self._terms = path.name, path.resolve(), terms
        self._theirs, self._ours = _Spool(self._path.parent), _Spool(self._path.parent)
        self._has_repairs = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        for spool in (self._theirs, self._ours):
            spool.file.close()

    def add_row(self, columns: Mapping[str, Any], line: int = 0, repaired_text: str | None = None) -> None:
        self._has_repairs |= repaired_text is not None
        self._theirs.add(dict(columns), (line, repaired_text))

    def add_results(self, results: Iterable[Mapping[str, Any]]) -> None:
        for result in results:
            self._ours.add(flat_result(result))

    def write(self, parquet_source: Path | None = None) -> None:
        """The file appears whole or not at all. From `parquet_source`, Parquet takes its columns as they are."""
        with tempfile.TemporaryDirectory(dir=self._path.parent, prefix=".moodwire-") as folder:
            partial = Path(folder, self._name)
            self._write(partial, parquet_source)
            _set_permissions(partial, self._path)
            partial.replace(self._path)

    def _write(self, path: Path, parquet_source: Path | None) -> None:
        theirs = list(self._theirs.names)
        used = {*_ALWAYS, *self._ours.names, *(["repaired_text"] if self._has_repairs else [])}
        together = [name for name in (*_ALWAYS, *_WHEN_USED) if name in used]
        apart = [*(name for name in _INDEPENDENT if name in used), *term_columns(self._terms)]
        header = [*map(as_text, theirs), *_clear_of(together, theirs)]
        for name in apart:
            header += _clear_of([name], header)
        ours = together + apart

        if self._form == "parquet":
            from moodwire.files.parquet import OriginalRows, write_parquet

            original = OriginalRows(parquet_source) if parquet_source else None
            if original:
                header = ["line", *header[len(theirs) :]]
            write_parquet(path, header, lambda: self._blocks(None if original else theirs, ours), original)
        elif self._form == "xlsx":
            write_xlsx(path, header, self._rows(theirs, ours), path.parent)
        else:
            with xopen(path, "wb", threads=0) as output:
                output.writelines(_lines(self._form, header, self._rows(theirs, ours)))

    def _rows(self, theirs: Sequence[str] | None, ours: Sequence[str]) -> Iterator[list[Any]]:
        """With None for their columns, a row starts with its line number."""
        for ((line, repaired_text), own), (_, result) in zip(self._theirs, self._ours, strict=True):
            result["repaired_text"] = repaired_text
            yield [*([line] if theirs is None else map(own.get, theirs)), *map(result.get, ours)]

    def _blocks(self, theirs: Sequence[str] | None, ours: Sequence[str]) -> Iterator[list[list[Any]]]:
        block: list[list[Any]] = []
        start = 0
        for row in self._rows(theirs, ours):
            block.append(row)
            if (position := self._theirs.file.tell()) - start + 8 * len(row) * len(block) > _BLOCK_BYTES:
                yield block
                block, start = [], position
        if block:
            yield block


def _clear_of(ours: list[str], theirs: list[str]) -> list[str]:
    """All of ours take the prefix if any clashes, so that it is plain which are whose."""
    taken = {name.casefold() for name in theirs}
    while not taken.isdisjoint(map(str.casefold, ours)):
        ours = [PREFIX + name for name in ours]
    return ours


def _lines(form: str, header: list[str], rows: Iterable[list[Any]]) -> Iterator[bytes]:
    if form == "jsonl":
        return (as_json(dict(zip(header, row, strict=True))) + b"\n" for row in rows)
    return map(str.encode, csv_lines(header, rows, "\t" if form == "tsv" else ","))


def _set_permissions(partial: Path, path: Path) -> None:
    """Those of the file that it replaces. A new one gives nobody a right that its folder does not."""
    if not path.exists():
        partial.chmod(stat.S_IMODE(partial.stat().st_mode) & (path.parent.stat().st_mode | stat.S_IRWXU))
        return
    replaced = path.stat()
    mode = stat.S_IMODE(replaced.st_mode)
    if replaced.st_gid != partial.stat().st_gid:
        try:
            os.chown(partial, -1, replaced.st_gid)
        except PermissionError:
            mode &= ~stat.S_IRWXG  # the rights were another group's
    partial.chmod(mode)
