"""Each post counts once, and none is dropped in silence."""

from sqlalchemy import text

from moodwire.posts.times import DAY, HOUR, format_time, now, parse_time
from moodwire_services.store.retention import Retention
from tests.services.in_process import NOON
from tests.support import run


def publish(server, path, content):
    path.write_text(content)
    return run("publish", path, "--url", server.url).stderr


def test_files_are_counted_once_each_whatever_their_ids(server, tmp_path):
    def numbered(month, rows):
        return "id,text\n" + "".join(f"{n},post {n} of {month}\n" for n in range(1, rows + 1))

    without_ids = "text\nthanks\nthanks\nso slow\n"
    with_times = "text,created_at\n" + "ok,2026-03-04T10:15:00Z\n" * 2
    for content, said, total in (
        (numbered("January", 500), "500 new, 0 known", 500),
        (numbered("February", 600), "600 new, 0 known", 1100),
        (numbered("February", 600), "0 new, 600 known", 1100),
        (without_ids, "3 new, 0 known", 1103),
        (without_ids + "a later row\n", "1 new, 3 known", 1104),
        ("text\nanother file\nthanks\n", "2 new, 0 known", 1106),
        (with_times, "2 new, 0 known", 1108),
        (with_times.replace("\n", "\nnewer,2026-03-05T10:15:00Z\n", 1), "1 new, 2 known", 1109),
    ):
        assert said in publish(server, tmp_path / "posts.csv", content)
        assert server.count() == total
    assert server.get("/v1/posts/1")["text"] == "post 1 of January"


def test_a_file_keeps_its_post_though_the_same_id_was_deleted_or_edited(app):
    app.send({"id": "1", "text": "January"}, {"id": "1", "deleted": True})
    app.send({"id": "2", "text": "January"}, {"id": "2", "text": "January, edited", "edited_at": NOON})
    february = [{"id": key, "text": "February", "fallback_id": f"{key}~feb"} for key in "12"]
    assert app.send(*february)["ids"] == ["1~feb", "2~feb"]
    assert app.count() == 3


def test_two_exports_of_one_tweet_are_one_post(app):
    tweet = {"id": "1900000000000000003", "created_at": NOON}
    app.send({**tweet, "text": "the whole text"})
    answer = app.send({**tweet, "text": "the whole…", "fallback_id": "other"})
    assert (app.count(), len(answer["errors"])) == (1, 1)


def test_another_text_under_a_known_id_is_reported(app):
    app.send({"id": "1", "text": "first"})
    answer = app.send({"id": "1", "text": "first"}, {"id": "1", "text": "second"})
    assert (answer["accepted"], answer["known"], answer["ids"]) == (1, 1, ["1", None])
    assert answer["errors"][0]["index"] == 1
    assert "another text" in answer["errors"][0]["error"]
    assert app.get("/v1/posts/1")["text"] == "first"


def test_an_expired_post_is_not_counted_again(app):
    post = {"id": "1", "text": "lovely", "created_at": NOON}
    app.send(post)
    app.pass_days(8)
    assert app.send(post)["known"] == 1
    assert app.count() == 1


def test_an_edit_of_an_expired_post_takes_its_place(app):
    app.send({"id": "1", "text": "lovely", "created_at": NOON})
    app.pass_days(8)
    app.send({"id": "1", "text": "awful", "edited_at": NOON + HOUR})
    assert app.get("/v1/sentiment")["counts"] == {"negative": 1, "neutral": 0, "positive": 0}


def test_deleting_an_expired_post_takes_it_out_of_the_counts(app):
    app.send({"id": "1", "text": "lovely", "created_at": NOON + 7 * 60_000})
    app.pass_days(8)
    app.http.delete("/v1/posts/1")
    assert app.count() == 0


def test_a_deleted_post_does_not_come_back(app):
    app.send({"id": "1", "text": "lovely"}, {"id": "1", "deleted": True})
    app.pass_days(300)
    app.send({"id": "1", "text": "lovely"})
    assert app.count() == 0


def test_the_ledger_goes_with_the_counts(on_each_database):
    app = on_each_database
    app.send({"text": "lovely", "topic": "tea"}, {"id": "gone", "deleted": True})
    app.index()
    app.pass_days(401)
    for table in ("posts", "targets", "ledger", "rollups", "periods", "tombstones", "changes"):
        assert app.database.scalar(text(f"SELECT count(*) FROM {table}")) == 0, table


def test_edits_do_not_use_up_max_posts(app):
    app.send(*({"id": n, "text": "first"} for n in range(5)))
    for edit in range(10):
        app.send({"id": 4, "text": f"edit {edit}", "edited_at": NOON + 1000 * edit})
    app.pass_days(0, Retention(DAY, 5, DAY))
    assert (len(app.get("/v1/posts")["items"]), app.get("/v1/status")["stored"]) == (5, 5)


def test_an_edit_keeps_its_posts_time_whichever_comes_first(app):
    post, edit = {"text": "draft", "created_at": NOON}, {"text": "final", "edited_at": NOON + HOUR}
    for post_id, versions in (("in order", (post, edit)), ("overtaken", (edit, post))):
        for version in versions:
            app.send({"id": post_id, **version})
        stored = app.get(f"/v1/posts/{post_id}")
        assert (stored["text"], stored["created_at"]) == ("final", format_time(NOON))
    assert app.count(until=NOON + HOUR) == 2


def test_a_post_from_the_future_counts_at_its_arrival(app):
    app.send({"id": "1", "text": "hello", "created_at": "2099-01-01"}, {"text": "hi", "created_at": "8999-01-01"})
    assert app.get("/v1/posts/1")["stated_created_at"] == "2099-01-01T00:00:00Z"
    summary = app.get("/v1/sentiment")
    assert (summary["count"], summary["interval_seconds"]) == (2, 60)
    assert parse_time(summary["until"]) < now() + HOUR


def test_posts_inside_an_item_count_against_the_limit(app):
    assert app.http.post("/v1/posts", json={"items": [{"items": ["a"] * 600}] * 2}).status_code == 413
    assert app.count() == 0
