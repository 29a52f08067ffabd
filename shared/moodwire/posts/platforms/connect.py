"""Kafka Connect's envelopes, and Debezium's changes to a table's rows."""

from typing import Any, NamedTuple

from moodwire.posts.fields import parse_json
from moodwire.posts.platforms.plain import Record, first

MARKERS = frozenset(("payload", "op", "__deleted", "__op"))
UNCHANGED = "__debezium_unavailable_value"  # stands for a long text that an update did not touch


class UpdatedRow(NamedTuple):
    row: Any
    updated_at: Any


class DeletedRow(NamedTuple):
    row: Any


def read(record: Record) -> list[Any] | None:
    if _is_flattened_change(record):
        return _flattened_change(record)
    if "text" in record:
        return None
    if "payload" in record and "schema" in record:
        return [] if record["payload"] is None else [_parsed(record["payload"])]
    return _change(record) if _is_change(record) else None


def holds_change(record: Record) -> bool:
    return _is_flattened_change(record) or _is_change(record) or _is_change(record.get("payload"))


def _is_change(record: Any) -> bool:
    return isinstance(record, dict) and "op" in record and ("after" in record or "before" in record)


def _is_flattened_change(record: Record) -> bool:
    return "__deleted" in record or "__op" in record


def _change(change: Record) -> list[Any] | None:
    match change["op"]:
        case "c" | "r":
            return [_parsed(change.get("after"))]
        case "u":
            return [UpdatedRow(_parsed(change.get("after")), first(change, "ts_ms", "source.ts_ms"))]
        case "d":
            return [DeletedRow(_parsed(change.get("before")))]
        case "t" | "m":  # a truncation, or a message
            return []
    return None


def _flattened_change(change: Record) -> list[Any]:
    """As the ExtractNewRecordState transform writes it."""
    row = {name: value for name, value in change.items() if not name.startswith("__")}
    if change.get("__deleted") in ("true", True) or change.get("__op") == "d":
        return [DeletedRow(row)]
    if change.get("__op") == "u":
        return [UpdatedRow(row, first(change, "__ts_ms", "__source_ts_ms"))]
    return [row]


def _parsed(value: Any) -> Any:
    """Connectors that know no schema, and MongoDB's, send JSON inside a string."""
    return parse_json(value) if isinstance(value, str) and value.lstrip().startswith("{") else value
