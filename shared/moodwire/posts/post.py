"""What a record can turn out to be. Times are milliseconds since the epoch."""

from dataclasses import dataclass, field
from typing import Any

MAX_TEXT_CHARACTERS = 25_000
MAX_NAME_CHARACTERS = 256
MAX_META_BYTES = 65_536


@dataclass(slots=True)
class Post:
    text: str
    id: str | None = None
    topic: str | None = None
    created_at: int | None = None
    lang: str | None = None
    author: str | None = None
    repost_of: str | None = None
    version: int = 0
    meta: dict[str, Any] | None = None
    author_id: str | None = None  # the platform's stable id, where `author` is a handle
    fallback_id: str | None = None  # set by `publish`, for when `id` is missing or belongs to another post
    as_sent: str | None = field(default=None, compare=False, repr=False)  # the text, if it had to be repaired


@dataclass(slots=True)
class Deletion:
    id: str


@dataclass(slots=True)
class AuthorDeletion:
    """Erases every post that has this `author` or `author_id`."""

    author: str


@dataclass(slots=True)
class Refusal:
    """A record that could not be read, kept in its place among those that could."""

    error: str
    id: str | None = None
    line: int | None = None


Event = Post | Deletion | AuthorDeletion
