"""Working out which of a record's fields, or a table's columns, is which."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from moodwire.errors import AmbiguousInput, InvalidInput

# In order of preference, with case, spaces and punctuation ignored.
_USUAL_NAMES = {
    "text": "fulltext text tweet tweettext tweetcontent rawcontent content body message post posttext comment "
    "commenttext review reviewtext sentence sentimenttext originaltweet caption",
    "id": "idstr id tweetid postid statusid messageid commentid reviewid textid",
    "created_at": "createdat tweetcreated timestamp datetime created createdutc postedat publishedat date time",
    "edited_at": "editedat",
    "topic": "topic aspect",
    "lang": "lang language",
    "author": "author username screenname user handle",
    "repost_of": "repostof",
    "label": "label sentiment sentimentlabel airlinesentiment polarity class target",
}
_RANKS = {name: (role, rank) for role, names in _USUAL_NAMES.items() for rank, name in enumerate(names.split())}
_SURE_TEXT = ("fulltext", "text")
_ALL_IN_DOUBT = ("text", "label")  # a wrong guess at these would be a wrong result


class Cells(dict[str, Any]):
    """A table's row: an empty cell is an empty post, and a number in the text column is text."""


@dataclass(frozen=True)
class Fields:
    """What the user has said about their records. A dot reaches into an object; `none` turns a guess off."""

    text: str | None = None
    id: str | None = None
    created_at: str | None = None
    topic: str | None = None
    label: str | None = None
    day_first: bool | None = None


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


def is_text_column(name: str, fields: Fields) -> bool:
    if fields.text:
        return plain_name(name) in (plain_name(fields.text), plain_name(fields.text.partition(".")[0]))
    return _RANKS.get(plain_name(name), ("",))[0] == "text"


def find_role(role: str, keys: Sequence[str], fields: Fields) -> tuple[str, ...] | None:
    """The path to the field that plays this role."""
    if given := getattr(fields, role, None):
        if given == "none":
            return None
        head, *rest = given.split(".")
        for name, tail in ((given, []), (head, rest)):
            if found := [key for key in keys if key == name] or [k for k in keys if plain_name(k) == plain_name(name)]:
                return (found[0], *tail)
    ranked = sorted(
        (_RANKS[name][1], name, key) for key in keys if _RANKS.get(name := plain_name(key), ("",))[0] == role
    )
    if role in _ALL_IN_DOUBT and len(ranked) > 1:
        (_, best, _), (_, second, _) = ranked[:2]
        if best == second or best not in (*_SURE_TEXT, "label"):
            names = " and ".join(repr(key) for *_, key in ranked)
            raise AmbiguousInput(f"{names} could each be the {role}; choose one with --{role}-field")
    return (ranked[0][2],) if ranked else None


def reach(record: Any, path: Sequence[str]) -> Any:
    for step in path:
        if isinstance(record, list) and step.isdecimal():
            record = record[int(step)] if int(step) < len(record) else None
        else:
            record = record.get(step) if isinstance(record, Mapping) else None
    return record


class Layout:
    """Where each part of a post is, in records with these keys."""

    def __init__(self, keys: Sequence[str], fields: Fields) -> None:
        paths = {role: find_role(role, keys, fields) for role in _USUAL_NAMES if role != "label"}
        if paths["text"] is None:
            shown = ", ".join(ascii(key)[:40] for key in keys[:12]) or "none"
            raise InvalidInput(f"text is missing; name its field with --text-field if it is one of these: {shown}")
        self.paths = {role: path for role, path in paths.items() if path}
        # A field that only resembles one of ours is a guess: it is kept under meta too, and may fail quietly.
        self.guessed = {
            role
            for role, path in self.paths.items()
            if role != "text" and plain_name(path[0]) != plain_name(role) and not getattr(fields, role, None)
        }
        used = {path[0] for role, path in self.paths.items() if len(path) == 1 and role not in self.guessed}
        self.others = [key for key in keys if key not in used]
