"""A deleted post's words go from everywhere that moodwire keeps them."""

import stat
from contextlib import closing

import pytest

from moodwire_services.store.database import Database
from tests.launchers import free_port
from tests.support import about, chatter, run


def stored_bytes(app, folder):
    app.close()
    return b"".join(path.read_bytes() for path in folder.iterdir())


def test_no_byte_of_a_deleted_word_stays_in_the_store(app, model, tmp_path):
    own = [{"text": f"{text} quorvexian", "author": "ann"} for text in about("zephyrine kometta", 8, model.lexicon)]
    ids = app.send(*own, *about("zephyrine kometta", 8, model.lexicon, 1), *chatter(300, model.lexicon))["ids"]
    app.label({"post_id": ids[0], "label": "negative"}, {"text": own[1]["text"], "label": "negative"})
    app.index()
    app.learn_labels()
    app.learn_topics()
    assert "quorvexian" in app.get("/v1/topics")["items"][0]["terms"]

    assert app.http.delete("/v1/posts?author=ann").json() == {"deleted": 8}
    app.learn_topics()
    (topic,) = app.get("/v1/topics")["items"]
    assert "zephyrine" in topic["name"]
    assert b"quorvexian" not in stored_bytes(app, tmp_path)


def test_a_retracted_label_keeps_no_text(app, tmp_path):
    (label_id,) = app.label({"text": "quorvexian is my secret", "label": "neutral"})
    app.http.delete(f"/v1/feedback/{label_id}")
    assert b"quorvexian" not in stored_bytes(app, tmp_path)


@pytest.mark.parametrize("author", ["Ann", None])
def test_reposts_go_with_their_original(on_each_database, author):
    app, text = on_each_database, "the soup at the corner place was cold again today"
    app.send(
        {"id": "1", "text": text, "author": author},
        {"text": text, "repost_of": "1"},
        f"RT @ann: {text}",
        "RT @ann: the soup at the corner place was…",
        {"id": "other", "text": "RT @ann: something else"},
    )
    app.http.delete("/v1/posts/1")
    app.send({"text": text, "repost_of": "1"})
    assert [post["id"] for post in app.get("/v1/posts")["items"]] == ["other"]
    assert app.count() == 1


def test_erasing_an_author_reaches_expired_posts_and_leaves_others(on_each_database):
    app = on_each_database
    app.send({"text": "old", "author": "ann"})
    app.pass_days(8)
    app.send({"text": "new", "author": "Ann"}, "RT @ann: new", {"text": "mine", "author": "bob"})
    assert app.http.delete("/v1/posts?author=@ANN").json() == {"deleted": 2}
    assert app.count() == 1


@pytest.mark.parametrize("query", ["", "?author=", "?author=ann&label=negative", "?topic=a"])
def test_erasing_needs_an_author_and_nothing_else(shared_server, query):
    assert shared_server.http.delete(f"/v1/posts{query}").status_code == 422


def test_a_platforms_account_deletion_erases_its_posts(app):
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "1", "record": {"text": "hello"}}
    tweet = {"id_str": "2", "text": "hi", "user": {"id_str": "77", "screen_name": "bob"}}
    app.send({"did": "did:plc:a", "time_us": 1_772_619_300_000_000, "kind": "commit", "commit": commit}, tweet)
    assert app.count() == 2
    account = {"active": False, "did": "did:plc:a", "status": "deleted"}
    app.send({"did": "did:plc:a", "time_us": 1_772_619_400_000_000, "kind": "account", "account": account})
    app.send({"data": {"user_delete": {"user": {"id": "77"}, "event_at": "2026-03-04T10:15:00Z"}}})
    assert app.count() == 0


def test_the_store_is_no_more_open_than_its_folder(tmp_path):
    def modes():
        with closing(Database.open(None, tmp_path / "store")):
            return {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "store").iterdir()}

    assert modes() == {0o600}
    (tmp_path / "store" / "moodwire.db").chmod(0o644)  # as the release left it
    assert modes() == {0o600}


def test_publish_does_not_print_a_password():
    said = run("publish", "-", "--url", f"http://ann:sesame@127.0.0.1:{free_port()}", stdin="hi", check=False).stderr
    assert "cannot reach" in said
    assert "sesame" not in said
