"""Records as X, Bluesky, Mastodon and Kafka Connect send them, turned into plain ones."""

import html
import re
from typing import Any

from moodwire.posts.fields import parse_json
from moodwire.posts.layout import reach

Record = dict[str, Any]

_X_FIELDS = frozenset(
    """
    id_str retweeted_status extended_tweet note_tweet note_post referenced_tweets referenced_posts
    edit_history_tweet_ids edit_history_post_ids RetweetedStatus
    """.split()
)
_X_NOTICES = frozenset(
    """
    limit scrub_geo status_withheld user_withheld disconnect warning friends control tweet_edit withheld drop undrop
    user_delete user_undelete user_protect user_unprotect user_suspend user_unsuspend user_profile_modification like
    """.split()
)
_X_FULL_TEXT = (
    ("note_tweet", "text"),
    ("note_post", "text"),
    ("extended_tweet", "full_text"),
    ("full_text",),
    ("text",),
    ("Text",),
)
_LISTS = ("items", "posts", "tweets", "statuses", "results")
_BLUESKY_POST = "app.bsky.feed.post"
_LINE_BREAK = re.compile(r"<(?:br|/p|/li|/blockquote)\b[^<>]*>", re.I)
_TAG = re.compile(r"<[^<>]*>")

# The keys by which a record may be more than a plain post.
MARKERS = (
    _X_FIELDS | _X_NOTICES | {"data", "delete", "payload", "did", "uri", "tweet", "event", "meta", "errors", *_LISTS}
)


def unwrap(record: Record) -> list[Any] | None:
    """The records inside, none for a notice, or None if this one is no platform's."""
    if "id_str" in record or not _X_FIELDS.isdisjoint(record):
        return _x_post(record, {}) if _x_text(record) is not None else None
    if "text" in record:
        return None
    if "did" in record and ("kind" in record or "$type" in record):
        return _bluesky(record)
    if "content" in record and "uri" in record:
        return [_mastodon(record)]
    if "event" in record and record.keys() <= {"event", "payload", "stream"}:
        return _mastodon_event(record)
    if "payload" in record and ("schema" in record or "$type" in record):
        return [record["payload"]]
    if isinstance(record.get("data"), dict | list):
        return _x_page(record)
    if isinstance(deletion := record.get("delete"), dict):
        gone = next((deletion[kind] for kind in ("status", "tweet", "post") if kind in deletion), None)
        return [{"id": _first(gone, ("id_str",), ("id",)), "deleted": True}] if gone else []
    if isinstance(record.get("tweet"), dict):  # the X archive
        return [record["tweet"]]
    is_notice = len(record) == 1 and not _X_NOTICES.isdisjoint(record)
    if is_notice or reach(record, ("meta", "result_count")) == 0 or record.keys() == {"errors"}:
        return []
    return next((record[key] for key in _LISTS if isinstance(record.get(key), list)), None)


def _first(record: Any, *paths: tuple[str, ...]) -> Any:
    return next((value for path in paths if (value := reach(record, path)) is not None), None)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _x_text(post: Any) -> Any:
    return _first(post, *_X_FULL_TEXT)


def _x_page(page: Record) -> list[Any]:
    originals = _listed(_first(page, ("includes", "tweets"), ("includes", "posts")))
    included = {str(reach(post, ("id",))): post for post in originals}
    records = []
    for item in page["data"] if isinstance(page["data"], list) else [page["data"]]:
        is_x = isinstance(item, dict) and not _X_FIELDS.isdisjoint(item) and _x_text(item) is not None
        records += _x_post(item, included) if is_x else [item]
    return records


def _x_post(post: Record, included: dict[str, Any]) -> list[Any]:
    original = _first(post, ("retweeted_status",), ("RetweetedStatus",))
    for reference in _listed(_first(post, ("referenced_tweets",), ("referenced_posts",))):
        if reach(reference, ("type",)) in ("retweeted", "reposted"):
            original = included.get(str(reference.get("id")), reference)
    post_id = _first(post, ("id_str",), ("id",), ("Id",))
    plain = {
        "id": post_id,
        "text": _x_text(original) or _x_text(post),  # a retweet's own text is cut, whatever `truncated` says
        "topic": post.get("topic"),
        "created_at": _first(post, ("created_at",), ("CreatedAt",)),
        "lang": _first(post, ("lang",), ("Lang",)),
        "author": _first(post, ("user", "screen_name"), ("User", "ScreenName"), ("author", "username"), ("author_id",)),
        "repost_of": _first(original, ("id_str",), ("id",), ("Id",)),
    }
    # X gives each edit a new id and lists the ids oldest first, so an edit deletes its forerunners.
    history = _listed(
        _first(post, ("edit_history_tweet_ids",), ("edit_history_post_ids",), ("edit_history", "edit_tweet_ids"))
    )
    earlier = history[: history.index(post_id)] if post_id in history else []
    return [plain, *({"id": old, "deleted": True} for old in earlier)]


def _bluesky(event: Record) -> list[Any]:
    commit = event["commit"] if isinstance(event.get("commit"), dict) else event
    if commit.get("collection") != _BLUESKY_POST:
        return []
    uri = f"at://{event['did']}/{_BLUESKY_POST}/{commit.get('rkey')}"
    if commit.get("operation") == "delete":
        return [{"id": uri, "deleted": True}]
    seen_at = _first(event, ("time_us",), ("time",))
    languages = _listed(reach(commit, ("record", "langs")))
    plain = {
        "id": uri,
        "text": reach(commit, ("record", "text")),
        "created_at": reach(commit, ("record", "createdAt")) or seen_at,
        "edited_at": seen_at if commit.get("operation") == "update" else None,
        "lang": languages[0] if len(languages) == 1 else None,
        "author": event["did"],
    }
    return [plain]


def _mastodon_event(event: Record) -> list[Any]:
    payload = event.get("payload")
    if event["event"] == "delete":
        return [{"id": payload, "deleted": True}]
    if event["event"] in ("update", "status.update"):
        return [parse_json(payload) if isinstance(payload, str) else payload]
    return []


def _mastodon(status: Record) -> Record:
    original = status["reblog"] if isinstance(status.get("reblog"), dict) else None
    content = (original or status).get("content")
    if isinstance(content, str):  # the server has sanitised it, so its tags are plain
        content = " ".join(html.unescape(_TAG.sub("", _LINE_BREAK.sub(" ", content))).split())
    return {
        "id": status.get("id"),
        "text": content,
        "created_at": status.get("created_at"),
        "edited_at": status.get("edited_at"),
        "lang": (original or status).get("language"),
        "author": reach(status, ("account", "acct")),
        "repost_of": reach(original, ("id",)),
    }
