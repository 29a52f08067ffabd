"""Which of a record's fields is which part of a post, going by their names."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from moodwire.errors import AmbiguousInput, InvalidInput

FieldPath = tuple[str, ...]

# In order of preference, with case, spaces and punctuation ignored. These hold on every interface.
USUAL_NAMES = {
    "text": "fulltext text tweet tweettext tweetcontent rawcontent content body message post posttext comment "
    "commenttext review reviewtext sentence sentimenttext originaltweet caption".split(),
    "id": "idstr id tweetid postid".split(),
    "created_at": "createdat timestamp datetime date time".split(),
    "edited_at": ["editedat"],
    "topic": ["topic", "aspect"],
    "lang": ["lang"],
    "author": ["author"],
    "author_id": ["authorid"],
    "fallback_id": ["fallbackid"],
    "repost_of": ["repostof"],
}
LABEL_NAMES = "label sentiment sentimentlabel airlinesentiment polarity class target".split()
HANDLE_NAMES = "screen_name username userName acct handle login name displayName".split()  # within an author's object
SURE_NAMES = ("fulltext", "text", "label")
FLAGS = {
    "text": "--text-field",
    "id": "--id-field",
    "created_at": "--time-field",
    "topic": "--topic-field",
    "label": "--label-field",
}


class Cells(dict[str, Any]):
    """A table's row: an empty cell is an empty post, and a number in the text column is text."""


@dataclass(frozen=True)
class Fields:
    """What the user has said about their records.

    A dot reaches into an object, a number counts a table's columns from 1, and `none` turns a guess off.
    """

    text: str | None = None
    id: str | None = None
    created_at: str | None = None
    topic: str | None = None
    label: str | None = None
    day_first: bool | None = None

    def given(self, role: str) -> str | None:
        name: str | None = getattr(self, role, None)
        return name


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


def find_given(given: str, keys: Sequence[str]) -> FieldPath | None:
    """The path that a flag names, if these keys have it."""
    head, *rest = given.split(".")
    for name, tail in ((given, []), (head, rest)):
        if name in keys:
            return (name, *tail)
        for key in keys:
            if plain_name(key) == plain_name(name):
                return (key, *tail)
    is_envelope = head in ("payload", "after")  # the row comes out of Debezium's envelope before it is read
    return find_given(".".join(rest), keys) if is_envelope and rest else None


def keys_named(names: Sequence[str], keys: Iterable[str]) -> list[str]:
    """The keys that have one of these names, best first."""
    return sorted((key for key in keys if plain_name(key) in names), key=lambda key: names.index(plain_name(key)))


def find_role(role: str, keys: Sequence[str], fields: Fields) -> FieldPath | None:
    """The path to the field that plays this role."""
    given = fields.given(role)
    if given == "none":
        return None
    if given and (path := find_given(given, keys)):
        return path
    named = keys_named(LABEL_NAMES if role == "label" else USUAL_NAMES[role], keys)
    if role in ("text", "label") and len(named) > 1:  # a wrong guess at these would be a wrong result
        best, second = map(plain_name, named[:2])
        if best == second or best not in SURE_NAMES:
            raise ambiguity(role, named)
    return (named[0],) if named else None


def ambiguity(role: str, names: Iterable[str]) -> AmbiguousInput:
    listed = " and ".join(map(repr, names))[:300]
    part = "time" if role == "created_at" else role
    return AmbiguousInput(f"{listed} could each be the {part}; choose one with {FLAGS[role]}")


def reach(record: Any, path: Sequence[str]) -> Any:
    for step in path:
        if isinstance(record, list) and step.isdecimal() and len(step) < 10:
            record = record[int(step)] if int(step) < len(record) else None
        else:
            record = record.get(step) if isinstance(record, Mapping) else None
    return record


def unboxed(value: Any) -> Any:
    """MongoDB's JSON boxes its types, as in `{"$date": {"$numberLong": "1"}}`."""
    while isinstance(value, dict) and len(value) == 1 and str(key := next(iter(value))).startswith("$"):
        value = value[key]
    return value


class Layout:
    """Where each part of a post is, in records with these keys."""

    def __init__(self, keys: Sequence[str], paths: Mapping[str, FieldPath | None], fields: Fields) -> None:
        self.paths = {role: path for role, path in paths.items() if path}
        if "text" not in self.paths:
            shown = ", ".join(ascii(key)[:40] for key in keys[:12]) or "none"
            raise InvalidInput(f"text is missing; name its field with --text-field if it is one of these: {shown}")
        # A field that only resembles one of ours is a guess: it is kept under meta too, and may fail quietly.
        self.guessed = {
            role
            for role, path in self.paths.items()
            if role != "text" and plain_name(".".join(path)) != plain_name(role) and not fields.given(role)
        }
        used = {path[0] for role, path in self.paths.items() if len(path) == 1 and role not in self.guessed}
        self.others = [key for key in keys if key not in used]
        self.besides_text = [
            (role, path) for role, path in self.paths.items() if role in USUAL_NAMES and role != "text"
        ]
