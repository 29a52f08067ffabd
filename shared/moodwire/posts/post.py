"""What a record can turn out to be. Times are milliseconds since the epoch."""

from dataclasses import dataclass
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


@dataclass(slots=True)
class Deletion:
    id: str


@dataclass(slots=True)
class Refusal:
    """A record that could not be read, kept in its place among those that could."""

    error: str
    id: str | None = None
    line: int | None = None


Event = Post | Deletion
