"""What every platform's reader makes, and the tools for making it."""

from typing import Any

from moodwire.posts.layout import reach

Record = dict[str, Any]


class Plain(dict[str, Any]):
    """A record in moodwire's own names, made from a platform's. Nothing in it needs guessing."""


def deletion(post_id: Any) -> Plain:
    return Plain(id=post_id, deleted=True)


def author_deletion(author: Any) -> Plain:
    return Plain(author=author, deleted=True)


def first(record: Any, *paths: str) -> Any:
    """The first of these dotted paths that has a value."""
    for path in paths:
        head, _, rest = path.partition(".")
        value = record.get(head) if isinstance(record, dict) else None
        if value is not None and rest:
            value = reach(value, rest.split("."))
        if value is not None:
            return value
    return None


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
