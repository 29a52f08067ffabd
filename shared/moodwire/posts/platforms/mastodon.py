"""Mastodon: statuses, stream events, and the ActivityStreams of its archive. A direct message is never read."""

import html
import re
from typing import Any

from moodwire.posts.fields import parse_json
from moodwire.posts.platforms.plain import Plain, Record, deletion, first, listed

_LINE_BREAK = re.compile(r"<(?:br|/p|/li|/blockquote)\b[^<>]*>", re.I)
_TAG = re.compile(r"<[^<>]*>")
_OPEN_AUDIENCES = ("#Public", "as:Public", "/followers")

MARKERS = frozenset(("uri", "event", "actor", "attributedTo"))


def read(record: Record) -> list[Any] | None:
    if is_status(record):
        return [] if record.get("visibility") == "direct" else [_status(record)]
    if "text" in record:
        return None
    if "event" in record and record.keys() <= {"event", "payload", "stream"}:
        return _event(record["event"], record.get("payload"))
    if "actor" in record and "object" in record and "type" in record:
        return _activity(record["type"], record["object"])
    if "attributedTo" in record and "content" in record:
        return _note(record)
    return None


def is_status(record: Record) -> bool:
    # A status has `text` only when its author fetches it; otherwise that is null or absent.
    return "content" in record and "uri" in record and (record.get("text") is None or "visibility" in record)


def _event(kind: Any, payload: Any) -> list[Any]:
    if kind == "delete":
        return [deletion(payload)]
    if kind in ("update", "status.update"):
        return [parse_json(payload) if isinstance(payload, str) else payload]
    return []


def _status(status: Record) -> Plain:
    original = status["reblog"] if isinstance(status.get("reblog"), dict) else None
    source = original or status
    return Plain(
        id=status.get("id"),
        text=_text(source.get("spoiler_text"), source.get("content") or source.get("text") or source.get("content")),
        created_at=status.get("created_at"),
        edited_at=status.get("edited_at"),
        lang=source.get("language"),
        author=first(status, "account.acct"),
        repost_of=first(original, "id"),
    )


def _activity(kind: Any, subject: Any) -> list[Any]:
    if kind == "Delete":
        return [deletion(first(subject, "id") or subject)]
    # A boost holds only the address of its post.
    return _note(subject) if kind in ("Create", "Update") and first(subject, "content") is not None else []


def _note(note: Record) -> list[Any]:
    audiences = [note[key] for key in ("to", "cc") if key in note]
    addressed = [str(address) for audience in audiences for address in listed(audience) or [audience]]
    if addressed and not any(address.endswith(_OPEN_AUDIENCES) for address in addressed):
        return []
    languages = list(note["contentMap"]) if isinstance(note.get("contentMap"), dict) else []
    plain = Plain(
        id=note.get("id"),
        text=_text(note.get("summary"), note["content"]),
        created_at=note.get("published"),
        edited_at=note.get("updated"),
        lang=languages[0] if len(languages) == 1 else None,
        author=note.get("attributedTo"),
    )
    return [plain]


def _text(warning: Any, content: Any) -> Any:
    if not isinstance(content, str):
        return content
    content = html.unescape(_TAG.sub("", _LINE_BREAK.sub(" ", content)))  # the server has sanitised its tags
    return " ".join(f"{warning or ''} {content}".split())
