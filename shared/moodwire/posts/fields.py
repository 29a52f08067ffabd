"""Checks that let a value pass through JSON, Kafka and either database unharmed."""

import json
from typing import Any

import orjson

from moodwire.errors import InvalidInput
from moodwire.posts.post import MAX_META_BYTES, MAX_NAME_CHARACTERS, MAX_TEXT_CHARACTERS

MAX_META_DEPTH = 100
_JSON_TYPES = {
    dict: "an object",
    list: "an array",
    bool: "a boolean",
    int: "a number",
    float: "a number",
    str: "a string",
    type(None): "null",
}


def parse_json(document: str | bytes) -> Any:
    # Unlike orjson, the standard parser keeps long ids exact and lets half an emoji through, to be repaired.
    try:
        return json.loads(document)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"not valid JSON: {error}") from None


def type_name(value: object) -> str:
    return _JSON_TYPES.get(type(value), type(value).__name__)


def checked_text(value: object, field: str = "text", limit: int = MAX_TEXT_CHARACTERS) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{field} must be a string, not {type_name(value)}")
    if len(value) > limit:
        raise InvalidInput(f"{field} has {len(value):,} characters; the limit is {limit:,}")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise InvalidInput(f"{field} has {_unencodable(value[error.start])} at character {error.start}") from None
    return value.replace("\0", "\ufffd")  # PostgreSQL cannot hold a NUL


def checked_name(value: object, field: str) -> str | None:
    """An id, topic or the like; a whole number is taken as its digits, and a blank as absent."""
    if value is None:
        return None
    if type(value) is str and value.isalnum() and len(value) <= MAX_NAME_CHARACTERS:  # as most ids are
        return value
    if type(value) is int or (isinstance(value, float) and value.is_integer() and abs(value) < 2**53):
        value = str(int(value))
    return checked_text(value, field, MAX_NAME_CHARACTERS).strip() or None


def checked_meta(meta: dict[str, Any]) -> dict[str, Any] | None:
    """As JSON will give it back, so that every interface shows the same."""
    if not meta:
        return None
    try:
        encoded = orjson.dumps(meta, default=str)
        may_be_too_deep = len(encoded) > MAX_META_DEPTH and encoded.count(b"{") + encoded.count(b"[") > MAX_META_DEPTH
    except orjson.JSONEncodeError:
        encoded, may_be_too_deep = orjson.dumps(_encodable(meta), default=str), False
    if len(encoded) > MAX_META_BYTES:
        raise InvalidInput(f"the post's other fields take {len(encoded):,} bytes; the limit is {MAX_META_BYTES:,}")
    plain: dict[str, Any] = orjson.loads(encoded)
    return _encodable(plain) if may_be_too_deep else plain


def json_size(value: object) -> int:
    try:
        return len(orjson.dumps(value, default=str))
    except orjson.JSONEncodeError:
        return MAX_META_BYTES


def without_surrogates(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _encodable(value: Any, depth: int = 0) -> Any:
    """Half an emoji in a user's profile, or a number past 64 bits, must not cost the post."""
    if depth > MAX_META_DEPTH:
        raise InvalidInput(f"the post's other fields cannot be kept: they nest over {MAX_META_DEPTH} deep")
    if isinstance(value, dict):
        return {without_surrogates(str(key)): _encodable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encodable(item, depth + 1) for item in value]
    if value is None or isinstance(value, float) or (isinstance(value, int) and -(2**63) <= value < 2**64):
        return value
    return without_surrogates(str(value))


def _unencodable(character: str) -> str:
    if "\udc80" <= character <= "\udcff":  # how a file's undecodable byte is carried
        return "a lone surrogate, or a byte of another encoding (see --encoding),"
    return "a lone surrogate"
