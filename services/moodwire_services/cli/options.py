"""Flags that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from moodwire.errors import InvalidInput
from moodwire.posts.layout import Fields
from moodwire_services.runtime.settings import option

if TYPE_CHECKING:
    from moodwire.files.reading import FileOptions

FileArgument = Annotated[
    Path, typer.Argument(help="A file of posts, or - for standard input.", allow_dash=True, readable=False)
]


def _reading(name: str, description: str) -> Any:
    return option(name, description, "Reading")


@dataclass(frozen=True)
class FieldFlags:
    text_field: Annotated[
        str | None, _reading("text-field", "The text's column by name or number, or its path such as post.body.")
    ] = None
    id_field: Annotated[str | None, _reading("id-field", "The same for the id, or `none`.")] = None
    time_field: Annotated[str | None, _reading("time-field", "The same for the time, or `none`.")] = None
    topic_field: Annotated[str | None, _reading("topic-field", "The same for the topic, or `none`.")] = None
    day_first: Annotated[bool, _reading("day-first", "Read 03/04 as the third of April.")] = False
    month_first: Annotated[bool, _reading("month-first", "Read 03/04 as the fourth of March.")] = False

    def as_fields(self, label: str | None = None) -> Fields:
        if self.day_first and self.month_first:
            raise InvalidInput("give --day-first or --month-first, not both")
        day_first = self.day_first if self.day_first or self.month_first else None
        return Fields(self.text_field, self.id_field, self.time_field, self.topic_field, label, day_first)


@dataclass(frozen=True)
class FileFlags(FieldFlags):
    format: Annotated[
        str | None, _reading("format", "jsonl, json, csv, xlsx, parquet or lines. Default: found out.")
    ] = None
    encoding: Annotated[str | None, _reading("encoding", "Such as cp1250. Default: found out.")] = None
    sheet: Annotated[str | None, _reading("sheet", "The sheet of a workbook.")] = None

    def as_options(self, label: str | None = None) -> "FileOptions":
        from moodwire.files.reading import FileOptions

        return FileOptions(
            self.as_fields(label), "csv" if self.format == "tsv" else self.format, self.encoding, self.sheet
        )


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Lets a command take a dataclass, whose fields become flags."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}
    flat = [p for p in own if p.name not in groups]
    flat += [p for group in groups.values() for p in inspect.signature(group).parameters.values()]

    @wraps(command)
    def run(**flags: Any) -> None:
        built = {name: group(**{f.name: flags.pop(f.name) for f in fields(group)}) for name, group in groups.items()}
        command(**flags, **built)

    parameters = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in flat]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
