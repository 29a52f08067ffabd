"""X: posts of v1.1, v2 and the archive, pages of them, and compliance and activity events."""

from typing import Any

from moodwire.posts.platforms.plain import Plain, Record, author_deletion, deletion, first, listed

POST_FIELDS = frozenset(
    """
    id_str retweeted_status extended_tweet note_tweet note_post referenced_tweets referenced_posts
    edit_history_tweet_ids edit_history_post_ids RetweetedStatus
    """.split()
)
_POST_GONE = ("delete", "drop")
_AUTHOR_GONE = ("user_delete", "user_protect", "user_suspend")
_EDITS = ("tweet_edit", "post_edit")
_OTHER_NOTICES = """
    limit scrub_geo status_withheld user_withheld disconnect warning friends control withheld undrop errors
    user_undelete user_unprotect user_unsuspend user_profile_modification like dmConversation
    """.split()
_NOTICES = frozenset((*_POST_GONE, *_AUTHOR_GONE, *_EDITS, *_OTHER_NOTICES))
_FULL_TEXT = ("note_tweet.text", "note_post.text", "extended_tweet.full_text", "full_text", "text", "Text")
_PAGE_FIELDS = ("includes", "matching_rules", "meta.result_count")
_ID = ("id_str", "id", "Id")

MARKERS = (
    POST_FIELDS | _NOTICES | {"data", "meta", "tweet", "noteTweet", "for_user_id", "event_uuid", "dm_conversation_id"}
)


def read(record: Record) -> list[Any] | None:
    if not POST_FIELDS.isdisjoint(record):
        return _post(record) if first(record, *_FULL_TEXT) is not None else None
    if "dm_conversation_id" in record and "event_type" in record:
        return []
    if "text" in record:
        return None
    if isinstance(record.get("data"), dict | list) and first(record, *_PAGE_FIELDS) is not None:
        return _page(record["data"], record.get("includes"))
    if "event_uuid" in record and "payload" in record:
        return _activity(record)
    if "for_user_id" in record:  # the Account Activity API, whose other events are likes, follows and direct messages
        gone = listed(record.get("tweet_delete_events"))
        return [*listed(record.get("tweet_create_events")), *(deletion(first(event, "status.id")) for event in gone)]
    if isinstance(record.get("tweet"), dict):
        return [record["tweet"]]
    if isinstance(note := record.get("noteTweet"), dict):
        return [Plain(id=note.get("noteTweetId"), text=first(note, "core.text"), created_at=note.get("createdAt"))]
    if isinstance(record.get("delete"), dict):
        return _notice("delete", record["delete"])
    if len(record) == 1 and not _NOTICES.isdisjoint(record):
        return _notice(*next(iter(record.items())))
    is_empty_page = "data" not in record and first(record, "meta.result_count") == 0
    return [] if is_empty_page else None


def _notice(kind: str, notice: Any) -> list[Any]:
    if kind in _POST_GONE:
        post = first(notice, "status", "tweet", "post")  # a like can be deleted too
        return [deletion(first(post, *_ID))] if post else []
    if kind in _AUTHOR_GONE:
        return [author_deletion(first(notice, "user.id_str", "user.id", *_ID))]
    if kind in _EDITS:
        return [deletion(old) for old in listed(first(notice, "edit_tweet_ids", "edit_post_ids"))[:-1]]
    return []


def _activity(event: Record) -> list[Any]:
    kind = str(event.get("event_type"))
    if kind == "post.delete":
        return [deletion(first(event, "payload.id"))]
    if kind.startswith("post.") and kind.endswith(".create"):
        return _page(event["payload"], event.get("includes"))
    return []


def _page(data: Any, includes: Any) -> list[Any]:
    originals = {str(first(post, "id")): post for post in listed(first(includes, "tweets", "posts"))}
    handles = {str(first(user, "id")): first(user, "username") for user in listed(first(includes, "users"))}
    records = []
    for item in data if isinstance(data, list) else [data]:
        if not isinstance(item, dict):
            records.append(item)
            continue
        if handle := handles.get(str(item.get("author_id"))):
            item = {**item, "author": handle}
        is_marked = not POST_FIELDS.isdisjoint(item) and first(item, *_FULL_TEXT) is not None
        records += _post(item, originals) if is_marked else [item]
    return records


def _post(post: Record, originals: dict[str, Any] | None = None) -> list[Any]:
    post_id = first(post, *_ID)
    if post.get("deleted_at"):  # the archive's deleted-tweets.js
        return [deletion(post_id)]
    # X gives each edit a new id and lists the ids oldest first, so an edit deletes its forerunners.
    archived = listed(first(post, "edit_info.initial.editTweetIds", "edit_info.edit.editControlInitial.editTweetIds"))
    if post_id in archived[:-1]:  # the archive holds the later version too
        return []
    history = archived or listed(
        first(post, "edit_history_tweet_ids", "edit_history_post_ids", "edit_history.edit_tweet_ids")
    )
    forerunners = history[: history.index(post_id)] if post_id in history else []

    original = first(post, "retweeted_status", "RetweetedStatus")
    for reference in listed(first(post, "referenced_tweets", "referenced_posts")):
        if first(reference, "type") in ("retweeted", "reposted"):
            original = (originals or {}).get(str(reference.get("id")), reference)
    author = post.get("author")
    handle = (
        author if isinstance(author, str) else first(post, "user.screen_name", "User.ScreenName", "author.username")
    )
    author_id = first(post, "author_id", "user.id_str", "user.id", "User.Id", "author.id")
    plain = Plain(
        id=post_id,
        text=first(original, *_FULL_TEXT) or first(post, *_FULL_TEXT),  # a retweet's own text is cut short
        topic=post.get("topic"),
        created_at=first(post, "created_at", "CreatedAt"),
        lang=first(post, "lang", "Lang"),
        author=handle or first(post, "username") or author_id,
        author_id=author_id,
        repost_of=first(original, *_ID),
    )
    return [plain, *map(deletion, forerunners)]
