"""The store's own promises, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import orjson
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text

from moodwire.errors import MoodwireError
from moodwire.posts.post import AuthorDeletion, Deletion, Post
from moodwire.posts.times import HOUR, now
from moodwire.topics.topic import Description
from moodwire_services.errors import Unavailable
from moodwire_services.store import feedback, snapshots, tables, topics
from moodwire_services.store.arrivals import Arrival
from moodwire_services.store.database import Database
from moodwire_services.store.offsets import Span
from moodwire_services.stream.batch import Batch
from tests.services.in_process import NOON


@pytest.fixture
def app(on_each_database):
    return on_each_database


def rows(app, table):
    return app.database.scalar(select(func.count()).select_from(table))


def run_of(first, past_last):
    arrivals = [Arrival(Post("good", f"p{n}"), now(), ("source", n)) for n in range(first, past_last)]
    return Batch(arrivals, [Span("source", first, past_last)])


def store(app, *batches):
    """Gives what belongs on `scored`."""
    stored = app.parts.pipeline.score_and_store(batches)
    return {key: orjson.loads(record) for _, one in stored for key, record in one.records.items()}


def test_migrations_build_the_schema_in_the_code(app):
    def is_declared(name, kind, _):
        return not (name or "").startswith("search_index")  # each database has its own kind

    with app.database.writing() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_declared})
        assert compare_metadata(context, tables.metadata) == []


def test_store_from_a_newer_version_is_refused(tmp_path):
    with Database.open(None, tmp_path).writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(MoodwireError, match="newer"):
        Database.open(None, tmp_path)


def test_the_latest_version_wins_in_any_order_from_any_thread(app):
    rng, texts = Random(0), ["love tea, hate coffee", "coffee is great", "awful", "", "the TEA"]
    app.watch("tea")
    posts = [
        Post(rng.choice(texts), f"p{n}", None, NOON + rng.randrange(HOUR), version=v)
        for n in range(60)
        for v in (0, 1, 2)
    ]
    events = rng.sample(posts, 120) + [Deletion(f"p{n}") for n in range(0, 70, 5)]
    deleted = {event.id for event in events if isinstance(event, Deletion)}
    kept = sorted((event for event in events if event.id not in deleted), key=lambda post: post.version)
    latest = {post.id: post.text for post in kept}
    resent = rng.sample(events * 2, 2 * len(events))
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda at: app.parts.pipeline.ingest(resent[at : at + 9]), range(0, len(resent), 9)))

    assert {post["id"]: post["text"] for post in app.get("/v1/posts", limit=100)["items"]} == latest
    assert app.count(topic="tea") == sum("tea" in text.lower() for text in latest.values())
    app.parts.pipeline.ingest([Deletion(key) for key in latest])
    assert [rows(app, table) for table in (tables.posts, tables.targets, tables.rollups)] == [0, 0, 0]


def test_a_resent_post_is_answered_with_what_is_stored(app):
    events = [Post("good", "a", version=1), Post("bad", "a"), Deletion("b"), Post("late", "b")]
    records = store(app, Batch([Arrival(event, now()) for event in events]))
    assert (records["a"]["text"], records["b"]) == ("good", {"id": "b", "deleted": True})


def test_an_authors_deletion_takes_the_posts_that_it_overtook_and_no_later_one(app):
    moment = now()
    store(app, Batch([Arrival(AuthorDeletion("ann"), moment)]))
    store(
        app,
        Batch([Arrival(Post("hi", key, author="ann"), moment + after) for key, after in (("early", -5), ("late", 5))]),
    )
    store(app, Batch([Arrival(AuthorDeletion("ann"), moment)]))  # as a replay would
    assert [post["id"] for post in app.get("/v1/posts")["items"]] == ["late"]


def test_a_failed_write_leaves_nothing(app):
    with app.database.writing() as connection:
        connection.execute(text("ALTER TABLE rollups RENAME TO elsewhere"))
    with pytest.raises(Unavailable):
        store(app, run_of(0, 5))
    assert [rows(app, table) for table in (tables.posts, tables.offsets)] == [0, 0]


def test_a_replay_of_forgotten_posts_adds_nothing_and_a_gap_is_not_lost(app):
    store(app, run_of(10, 20))
    app.pass_days(401)
    store(app, run_of(0, 5))
    assert len(store(app, run_of(5, 25))) == 20
    assert (app.count(), rows(app, tables.offsets)) == (15, 1)


def test_a_run_that_comes_twice_in_one_batch_is_stored(app):
    store(app, run_of(0, 5), run_of(0, 5))
    assert app.count() == 5


def test_snapshots_are_compare_and_set(app):
    with app.database.writing() as connection:
        won = [snapshots.put_snapshot(connection, "s", n, content) for n, content in ((1, b"a"), (1, b"b"), (2, b"c"))]
    assert won == [True, False, True]
    assert [snapshots.newer_snapshot(app.database, "s", than) for than in (1, 2)] == [(2, b"c"), None]


def test_merged_ids_lead_to_the_last_successor(app):
    with app.database.writing() as connection:
        topics.write_topics(connection, [Description(n, "name", [], True, 1) for n in (1, 2, 3)], {3: 2})
        topics.write_topics(connection, [], {2: 1})
    assert topics.family(app.database, 3)[0] == 1
    assert set(topics.family(app.database, 1)) == {1, 2, 3}


def test_a_fading_topic_keeps_its_name(app):
    with app.database.writing() as connection:
        topics.write_topics(connection, [Description(1, "comet", ["comet"], True, 1)], {})
        topics.write_topics(connection, [Description(1, "", [], False, 0)], {})
    topic = app.get("/v1/topics/1")
    assert (topic["name"], topic["terms"], topic["live"]) == ("comet", ["comet"], False)


def test_the_head_follows_the_log_through_retraction_and_reset(app):
    def learnt():
        app.learn_labels()
        return app.get("/v1/model")["labels_learnt"]

    frozen = app.parts.analyzer.score(["blorf"])
    labels = app.parts.label_reader([{"id": n, "text": f"blorf number {n}", "label": "positive"} for n in range(3)])
    feedback.append_labels(app.database, [(label, ("s", n)) for n, label in enumerate(labels * 2)], [Span("s", 0, 6)])
    assert learnt() == 3
    taught = app.parts.analyzer.score(["blorf"])
    app.restart()
    assert app.parts.analyzer.score(["blorf"]) == taught != frozen

    app.http.delete("/v1/feedback/1")
    feedback.append_labels(app.database, [(labels[1], ("s", 1))], [Span("s", 1, 2)])  # a replay must not undo it
    assert learnt() == 2
    app.http.post("/v1/model/reset")
    assert (learnt(), app.parts.analyzer.score(["blorf"])) == (0, frozen)
