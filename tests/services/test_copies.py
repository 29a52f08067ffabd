"""Copies and muted authors. The state machine has them too, in every order."""

from contextlib import closing

import pytest

from moodwire_services.store import arrivals, changes, mutes
from tests.services.in_process import NOON, InProcess


def giveaway(number, **fields):
    text = f"Follow and share this post to win {number} boxes of tea before Friday #win{number}"
    return {"id": f"g{number}", "text": text, "created_at": NOON, **fields}


def marks(app):
    return {post["id"]: post.get("copy_of") for post in app.get("/v1/posts")["items"]}


def test_replicas_and_restarts_share_one_window(on_each_database, router, tmp_path):
    app = on_each_database
    with closing(InProcess(router, tmp_path, app.url)) as replica:
        app.send({"id": "other", "text": "hello"})
        replica.send(giveaway(1))
        app.send(giveaway(2), giveaway(1))
        replica.send(giveaway(3))
    app.restart()
    app.send(giveaway(4))
    assert marks(app) == {"other": None, "g1": None, "g2": "g1", "g3": "g1", "g4": "g1"}


def test_a_batch_that_failed_leaves_no_original_behind(app, router, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(arrivals, "note_models", lambda *_: 1 / 0)
        app.send(giveaway(1))
    with closing(InProcess(router, tmp_path)) as replica:
        replica.send({"id": "other", "text": "it takes the sequence number that the giveaway had"})
    app.send(giveaway(2))
    assert marks(app) == {"other": None, "g2": None}


def test_an_edited_original_keeps_its_copies_and_is_no_copy_of_itself(app):
    app.send(giveaway(1), giveaway(2))
    app.send(giveaway(9, id="g1", edited_at=NOON))
    assert marks(app) == {"g1": None, "g2": "g1"}


@pytest.mark.parametrize("change", [{"deleted": True}, {"text": "I was hacked", "edited_at": NOON}])
def test_the_newest_copy_takes_the_place_of_an_original_that_is_gone(app, change):
    app.send(giveaway(1), giveaway(2), giveaway(3))
    app.send({"id": "g1", **change})
    app.send(giveaway(4))
    assert {"g1": None, **marks(app)} == {"g1": None, "g2": "g3", "g3": None, "g4": "g3"}
    assert {row.post_id for row in changes.unannounced(app.database)} == {"g2", "g3"}
    assert app.get("/v1/status")["stored"] == 4


def test_a_repost_is_neither_a_copy_nor_an_original(app):
    retweet = {"id": "rt", "text": f"RT @ann: {giveaway(1)['text']}"}
    app.send(retweet, giveaway(1), giveaway(2, repost_of="g1"))
    assert marks(app) == {"rt": None, "g1": None, "g2": None}


def test_counts_of_copies_outlive_the_posts(app):
    app.send(*map(giveaway, range(5)))
    app.pass_days(8)
    app.send({"id": "g4", "deleted": True})
    assert [app.count(copies=which) for which in ("include", "exclude", "only")] == [4, 1, 3]


def test_muting_reaches_expired_retained_and_later_posts_and_can_be_undone(app):
    app.send({"text": "old", "author": "Bot"}, {"text": "hello", "author": "ann"})
    app.pass_days(8)
    app.send({"id": "kept", "text": "kept", "author": "bot"})
    assert app.http.put("/v1/muted-authors/@BOT").json()["posts"] == 2
    app.restart()
    app.send({"text": "later", "author": "bot"})
    assert [app.count(), app.count(muted="only"), app.count(muted="include")] == [1, 3, 4]
    assert app.get("/v1/posts/kept")["muted"]
    assert [one["author"] for one in app.get("/v1/muted-authors")["items"]] == ["BOT"]

    assert app.http.delete("/v1/muted-authors/bot").status_code == 204
    assert (app.count(), "muted" in app.get("/v1/posts/kept")) == (4, False)
    assert app.http.delete("/v1/muted-authors/bot").status_code == 404


def test_a_post_stays_muted_while_its_author_id_is(app):
    app.send({"text": "hello", "author": "bot", "author_id": "77"})
    for name in ("bot", "77"):
        app.http.put(f"/v1/muted-authors/{name}")
    app.http.delete("/v1/muted-authors/bot")
    assert app.count() == 0


def test_a_mute_past_the_limit_or_of_nobody_is_refused(app, monkeypatch):
    monkeypatch.setattr(mutes, "MAX_MUTED_AUTHORS", 1)
    answers = [app.http.put(f"/v1/muted-authors/{name}").status_code for name in ("ann", "Ann", "bob", "@")]
    assert answers == [200, 200, 422, 422]
    assert len(app.get("/v1/muted-authors")["items"]) == 1
