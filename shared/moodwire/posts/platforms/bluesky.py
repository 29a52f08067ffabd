"""Bluesky: Jetstream's events, v1 and v2, and the posts that its API answers with."""

from typing import Any

from moodwire.errors import InvalidInput
from moodwire.posts.platforms.plain import Plain, Record, author_deletion, deletion, first, listed
from moodwire.posts.times import parse_time

POST_COLLECTION = "app.bsky.feed.post"
_GONE_FOR_GOOD = ("deleted", "takendown")  # a deactivated or suspended account can come back

MARKERS = frozenset(("did", "$type", "uri"))


def read(record: Record) -> list[Any] | None:
    if "text" in record:
        return None
    kind = record.get("$type")
    if kind and isinstance(record.get("payload"), dict):
        return _event(record["payload"])
    if "did" in record and ("kind" in record or kind):
        return _event(record)
    if kind in ("message", "error"):
        return []
    uri, post = record.get("uri"), first(record, "record", "value")
    if isinstance(uri, str) and uri.startswith("at://") and isinstance(post, dict):
        return [_post(uri, post, record.get("indexedAt"))] if f"/{POST_COLLECTION}/" in uri else []
    return None


def _event(event: Record) -> list[Any]:
    if first(event, "account.active") is False and first(event, "account.status") in _GONE_FOR_GOOD:
        return [author_deletion(event.get("did"))]
    commit = event["commit"] if isinstance(event.get("commit"), dict) else event
    if commit.get("collection") != POST_COLLECTION:
        return []
    uri = f"at://{event.get('did')}/{POST_COLLECTION}/{commit.get('rkey')}"
    if commit.get("operation") == "delete":
        return [deletion(uri)]
    seen_at = first(event, "time_us", "time")
    return [_post(uri, commit.get("record"), seen_at, is_edit=commit.get("operation") == "update")]


def _post(uri: str, post: Any, seen_at: Any, *, is_edit: bool = False) -> Plain:
    seen, created = _time_or_none(seen_at), _time_or_none(first(post, "createdAt"))
    # `createdAt` is whatever the client says. An edit was seen long after its post, so that time is no stand-in.
    is_credible = created is not None and (seen is None or created <= seen)
    fallback = None if is_edit else seen
    languages = listed(first(post, "langs"))
    return Plain(
        id=uri,
        text=first(post, "text"),
        created_at=first(post, "createdAt") if is_credible else fallback,
        edited_at=seen if is_edit else None,
        lang=languages[0] if len(languages) == 1 else None,
        author=uri.split("/")[2],
    )


def _time_or_none(value: Any) -> int | None:
    try:
        return None if value is None else parse_time(value)
    except InvalidInput:
        return None
