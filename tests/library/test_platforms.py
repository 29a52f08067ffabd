import json

import pytest

from moodwire import read_file
from moodwire.posts.layout import Fields
from moodwire.posts.post import AuthorDeletion, Deletion, Post
from moodwire.posts.records import RecordReader

read = RecordReader()
SEEN = 1_772_619_300_000
TWEET = {"id": "5", "text": "I love it", "author_id": "9"}
STATUS = {"id": "7", "uri": "https://toots.example/7", "content": "<p>I love it</p>", "visibility": "public"}
ROW = {"id": 1, "text": "I love it"}


def commit(operation, **post):
    change = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": "1", "record": {"text": "x", **post}}
    return {"did": "did:plc:a", "time_us": SEEN * 1000, "kind": "commit", "commit": change}


def account(**state):
    return {"did": "did:plc:a", "time_us": SEEN * 1000, "kind": "account", "account": state}


def activity(kind, payload):
    includes = {"users": [{"id": "9", "username": "ann"}]}
    return {"data": {"event_uuid": "1", "event_type": kind, "payload": payload, "includes": includes}}


def change(op, before=None, after=None):
    return {"op": op, "before": before, "after": after, "source": {"ts_ms": SEEN - 5}, "ts_ms": SEEN}


@pytest.mark.parametrize("claimed", ["2099-01-01T00:00:00Z", "0001-01-01T00:00:00Z", "soon", None])
def test_a_bluesky_post_with_no_credible_time_takes_the_relays(claimed):
    assert read(commit("create", createdAt=claimed))[0].created_at == SEEN


def test_a_bluesky_post_keeps_an_earlier_time():
    assert read(commit("create", createdAt="2026-03-04T10:14:00Z"))[0].created_at == SEEN - 60_000


@pytest.mark.parametrize("claimed", ["2099-01-01T00:00:00Z", None])
def test_a_bluesky_edit_invents_no_time(claimed):
    (post,) = read(commit("update", createdAt=claimed))
    assert (post.created_at, post.version) == (None, SEEN)


@pytest.mark.parametrize(
    ("record", "events"),
    [
        (account(active=False, status="deleted"), [AuthorDeletion("did:plc:a")]),
        ({"$type": "message", "payload": account(active=False, status="takendown")}, [AuthorDeletion("did:plc:a")]),
        ({"data": {"user_delete": {"user": {"id": "9"}, "event_at": "2026-03-04T10:15:00Z"}}}, [AuthorDeletion("9")]),
        ({"data": {"user_protect": {"user": {"id": "9"}}}}, [AuthorDeletion("9")]),
        ({"user_suspend": {"id": 9, "timestamp_ms": "1772619300000"}}, [AuthorDeletion("9")]),
        ({"data": {"drop": {"tweet": {"id": "5", "author_id": "9"}}}}, [Deletion("5")]),
        ({"data": {"tweet_edit": {"tweet": {"id": "6"}, "edit_tweet_ids": ["5", "6"]}}}, [Deletion("5")]),
        (activity("post.delete", {"id": "5"}), [Deletion("5")]),
        ({"for_user_id": "9", "tweet_delete_events": [{"status": {"id": "5", "user_id": "9"}}]}, [Deletion("5")]),
        (change("d", before={"id": 1, "text": ""}), [Deletion("1")]),
        ({"schema": {}, "payload": change("d", before={"id": 1, "text": None})}, [Deletion("1")]),
        ({**ROW, "__deleted": "true"}, [Deletion("1")]),
    ],
)
def test_deletions(record, events):
    assert read(record) == events


@pytest.mark.parametrize(
    "record",
    [
        account(active=False, status="deactivated"),
        account(active=True),
        {"$type": "error", "error": "ConsumerTooSlow", "message": "too slow by far"},
        {"$type": "message", "payload": {"$type": "#info", "name": "OutdatedCursor", "message": "resumed from 7"}},
        {"data": {"user_undelete": {"user": {"id": "9"}}}},
        {"data": {"withheld": {"tweet": {"id": "5"}, "withheld_in_countries": ["XY"]}}},
        {"delete": {"favorite": {"tweet_id": 5, "user_id": 9}}},
        change("t"),
        change("u", after={"id": 1, "text": "__debezium_unavailable_value"}),
    ],
)
def test_notices_are_passed_over(record):
    assert read(record) == []


@pytest.mark.parametrize(
    "record",
    [
        {**STATUS, "visibility": "direct"},
        {**STATUS, "visibility": "direct", "text": "I love it"},
        {"event": "update", "payload": json.dumps({**STATUS, "visibility": "direct"})},
        {"type": "Create", "actor": "a", "object": {"content": "secret", "to": ["https://toots.example/users/b"]}},
        activity("dm.received", TWEET),
        {"for_user_id": "9", "direct_message_events": [{"message_create": {"message_data": {"text": "secret"}}}]},
        {"data": [{"id": "1", "event_type": "MessageCreate", "dm_conversation_id": "1-2", "text": "secret"}]},
        {"dmConversation": {"messages": [{"messageCreate": {"text": "secret"}}]}},
    ],
)
def test_a_direct_message_is_never_read(record, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(record))
    assert read(record) == list(read_file(tmp_path / "a.json")) == []


@pytest.mark.parametrize(
    "record",
    [
        activity("post.create", TWEET),
        {"data": [TWEET], "includes": {"users": [{"id": "9", "username": "ann"}]}},
        {
            "for_user_id": "1",
            "tweet_create_events": [{"id_str": "5", "text": "I love it", "user": {"id": 9, "screen_name": "ann"}}],
        },
    ],
)
def test_an_x_post_has_its_authors_handle_and_id(record):
    assert read(record) == [Post("I love it", "5", author="ann", author_id="9")]


def test_a_mastodon_status_with_a_null_text_is_read():
    assert read({**STATUS, "text": None})[0].text == "I love it"


def test_a_content_warning_opens_the_text():
    assert read({**STATUS, "spoiler_text": "Kettles"})[0].text == "Kettles I love it"


@pytest.mark.parametrize(
    "record",
    [
        change("c", after=ROW),
        change("r", after=ROW),
        change("c", after=json.dumps({"id": {"$numberLong": "1"}, "text": "I love it"})),
        {"schema": {"type": "string"}, "payload": json.dumps(ROW)},
        {**ROW, "__deleted": "false"},
    ],
)
def test_connect_gives_the_row(record):
    assert read(record) == [Post("I love it", "1")]


@pytest.mark.parametrize("record", [change("u", after=ROW), {**ROW, "__op": "u", "__ts_ms": SEEN}])
def test_an_updated_row_is_an_edit(record):
    assert read(record) == [Post("I love it", "1", version=SEEN)]


@pytest.mark.parametrize("prefix", ["", "after.", "payload.after."])
def test_field_flags_apply_to_every_change_of_a_row(prefix):
    reader, row = RecordReader(Fields(text=f"{prefix}remark", id=f"{prefix}key")), {"key": 1, "remark": "x"}
    changes = [change("u", after=row), change("d", before=row)]
    events = [event for payload in changes for event in reader({"schema": {}, "payload": payload})]
    assert events == [Post("x", "1", version=SEEN), Deletion("1")]


def archive(folder, name, items):
    (folder / f"{name}.js").write_text(f"window.YTD.{name.replace('-', '_')}.part0 = {json.dumps(items, indent=2)}")
    return folder / f"{name}.js"


def archived(post_id, text, **more):
    return {"tweet": {"id_str": post_id, "full_text": text, "created_at": "Wed Mar 04 10:15:00 +0000 2026", **more}}


def test_the_archive_gives_only_the_last_version_of_an_edited_post(tmp_path):
    history = {"editTweetIds": ["1", "2"]}
    versions = [
        archived("2", "fixed", edit_info={"edit": {"editControlInitial": history}}),
        archived("1", "fxied", edit_info={"initial": history}),
    ]
    assert list(read_file(archive(tmp_path, "tweets", versions))) == [
        Post("fixed", "2", created_at=SEEN),
        Deletion("1"),
    ]


def test_the_archive_takes_a_long_text_from_its_note(tmp_path):
    whole = "Fish & chips by the harbour looked lovely, but they were awful"
    archive(tmp_path, "note-tweet", [{"noteTweet": {"createdAt": "2026-03-04T10:15:00.000Z", "core": {"text": whole}}}])
    posts = [archived("1", "@ann Fish &amp; chips by the harbour looked… https://t.co/x"), archived("2", "Another")]
    assert [post.text for post in read_file(archive(tmp_path, "tweets", posts))] == [f"@ann {whole}", "Another"]


def test_the_archives_posts_are_its_owners(tmp_path):
    archive(tmp_path, "account", [{"account": {"username": "ann", "accountId": "9"}}])
    (post,) = read_file(archive(tmp_path, "tweets", [archived("1", "x")]))
    assert (post.author, post.author_id) == ("ann", "9")
