"""The same tests on both databases."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import orjson
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text

from moodwire.errors import MoodwireError
from moodwire.watch.terms import WatchTerm
from moodwire.learning.labels import Label
from moodwire.posts.post import Deletion, Post
from moodwire.posts.times import DAY, HOUR, MINUTE, now
from moodwire.topics.topic import Description
from moodwire_services.errors import Unavailable
from moodwire_services.replica import Replica
from moodwire_services.rescoring import fill_in_step
from moodwire_services.scorer.alerting import Alerting
from moodwire_services.scorer.head_learning import HeadLearning
from moodwire_services.stages import Batch, ingest, score_and_store
from moodwire_services.store import feedback, snapshots, tables, topics, watch
from moodwire_services.store.alerts import find_alerts
from moodwire_services.store.database import Database
from moodwire_services.store.offsets import Span
from moodwire_services.store.posts import Arrival
from moodwire_services.store.retention import Retention, expire_history, expire_posts
from moodwire_services.store.selection import Selection, get_post, newest_first
from moodwire_services.store.tallies import tally

NOON = 1_772_625_600_000


@pytest.fixture
def replica(database, model):
    for name in ("tea", "coffee"):
        watch.save_term(database, WatchTerm(name))
    return Replica(database, model)


def count(database, **selection):
    return sum(one.posts for one in tally(database, Selection(**selection), None))


def rows(database, table):
    return database.rows(select(func.count()).select_from(table))[0][0]


def from_kafka(replica, first, past_last):
    arrivals = [Arrival(Post("good", f"p{n}"), now(), ("source", n)) for n in range(first, past_last)]
    return list(score_and_store(replica, [Batch(arrivals, [Span("source", first, past_last)])]))


def test_migrations_build_the_schema_in_the_code(database):
    with database.writing() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_store_from_a_newer_version_is_refused(tmp_path):
    with Database.open(None, tmp_path).writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(MoodwireError, match="newer"):
        Database.open(None, tmp_path)


def test_counts_match_the_posts_whatever_the_order(database, replica):
    rng, texts = Random(0), ["love tea, hate coffee", "coffee is great", "awful", "", "the TEA"]
    events = [
        Post(rng.choice(texts), f"p{n}", None, NOON + rng.randrange(HOUR), version=v)
        for n in range(60)
        for v in (0, 1, 2)
    ]
    events = rng.sample(events, 120) + [Deletion(f"p{n}") for n in range(0, 70, 5)]
    deleted = {event.id for event in events if isinstance(event, Deletion)}
    latest = {p.id: p for p in sorted((e for e in events if e.id not in deleted), key=lambda post: post.version)}
    resent = rng.sample(events * 2, 2 * len(events))
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda at: ingest(replica, resent[at : at + 9]), range(0, len(resent), 9)))

    stored = list(newest_first(database, Selection()))
    assert {post.result["id"]: post.result["text"] for post in stored} == {
        key: post.text for key, post in latest.items()
    }
    minutes = Counter(post.created_at // MINUTE * MINUTE for post in latest.values())
    tallies = tally(database, Selection(), MINUTE)
    assert sum((Counter({one.start: one.posts}) for one in tallies), Counter()) == minutes
    assert sum(one.score_sum for one in tallies) == sum(round((post.result["score"] or 0) * 10_000) for post in stored)
    assert count(database, topic="tea") == sum("tea" in post.text.lower() for post in latest.values())
    hated = sum("hate" in post.text for post in latest.values())
    assert (
        count(database, topic="coffee", label=0)
        == len(list(newest_first(database, Selection(topic="coffee", label=0))))
        == hated
    )
    by_words, by_rollups = (
        tally(database, Selection(topic="tea", words=words), HOUR, "topic") for words in (("tea",), ())
    )
    assert sorted(by_words) == sorted(by_rollups)
    ingest(replica, [Deletion(key) for key in latest])
    assert [rows(database, table) for table in (tables.posts, tables.targets, tables.rollups)] == [0, 0, 0]


def test_a_resent_post_is_answered_with_what_is_stored(replica):
    events = [Post("good", "a"), Post("bad", "a"), Deletion("b"), Post("late", "b")]
    answers = [
        orjson.loads(document) for _, document in score_and_store(replica, [Batch([Arrival(e, now()) for e in events])])
    ]
    assert [answer.get("text", "deleted") for answer in answers] == ["good", "good", "deleted", "deleted"]


def test_a_failed_write_leaves_nothing(database, replica):
    with database.writing() as connection:
        connection.execute(text("ALTER TABLE rollups RENAME TO elsewhere"))
    with pytest.raises(Unavailable):
        from_kafka(replica, 0, 5)
    assert [rows(database, table) for table in (tables.posts, tables.offsets)] == [0, 0]


def test_replay_of_expired_posts_adds_nothing_and_a_gap_is_not_lost(database, replica):
    from_kafka(replica, 10, 20)
    expire_posts(database, Retention(DAY, 100, DAY), now() + 2 * DAY)
    assert (rows(database, tables.posts), count(database)) == (0, 10)
    from_kafka(replica, 0, 5)
    assert len(from_kafka(replica, 5, 25)) == 20
    assert (count(database), rows(database, tables.offsets)) == (25, 1)


def test_a_run_that_comes_twice_in_one_batch_is_stored(database, replica):
    once = Batch([Arrival(Post("good", f"p{n}"), now(), ("source", n)) for n in range(5)], [Span("source", 0, 5)])
    assert (len(list(score_and_store(replica, [once, once]))), count(database)) == (10, 5)


def test_retention_goes_by_arrival_then_coarsens_then_forgets(database, replica):
    ingest(replica, [Post("tea", f"p{n}", None, NOON + n * MINUTE) for n in range(90)] + [Deletion("gone")])
    retention = Retention(7 * DAY, 50, 100 * DAY)
    for expire in (expire_posts, expire_history):
        expire(database, retention, now())
    assert (rows(database, tables.posts), get_post(database, "p0"), len(tally(database, Selection(), MINUTE))) == (
        50,
        None,
        90,
    )
    for expire in (expire_posts, expire_history):
        expire(database, retention, now() + 8 * DAY)
    assert [rows(database, table) for table in (tables.posts, tables.targets, tables.tombstones)] == [0, 0, 0]
    assert sorted((one.start, one.posts) for one in tally(database, Selection(topic="tea"), MINUTE)) == [
        (NOON, 60),
        (NOON + HOUR, 30),
    ]
    expire_history(database, retention, now() + 102 * DAY)
    assert count(database) == 0


def test_searching_takes_wildcards_as_text(database, replica):
    ingest(replica, [Post(text, text) for text in ("100% sure", "a_b", "axb", "CAFÉ time", 'say "hi"', "negatively")])
    found = {
        word: [p.result["id"] for p in newest_first(database, Selection(words=(word,)))]
        for word in ("%", "a_b", "café", "negative")
    }
    assert found == {"%": ["100% sure"], "a_b": ["a_b"], "café": ["CAFÉ time"], "negative": []}


def test_snapshots_are_compare_and_set(database):
    with database.writing() as connection:
        assert [
            snapshots.put_snapshot(connection, "s", n, content) for n, content in ((1, b"a"), (1, b"b"), (2, b"c"))
        ] == [True, False, True]
    assert (snapshots.newer_snapshot(database, "s", 1), snapshots.newer_snapshot(database, "s", 2)) == ((2, b"c"), None)


def test_merged_ids_lead_to_the_last_successor(database):
    with database.writing() as connection:
        topics.write_topics(connection, [Description(n, "name", [], True, 1) for n in (1, 2, 3)], {3: 2})
        topics.write_topics(connection, [], {2: 1})
    assert (topics.family(database, 3)[0], set(topics.family(database, 1))) == (1, {1, 2, 3})


def test_head_follows_the_log_through_retraction_and_reset(database, replica):
    learning, labels = (
        HeadLearning(replica, lambda: True),
        [Label(f"l{n}", f"blorf number {n}", None, 2) for n in range(3)],
    )

    def version():
        while not learning.step():
            pass
        return replica.analyzer.scorer.version

    frozen = replica.analyzer.score(["blorf"])
    assert (
        feedback.append_labels(database, [(label, ("s", n)) for n, label in enumerate(labels * 2)], [Span("s", 0, 6)])
        == 3
    )
    assert not Replica(database, replica.model).caught_up
    assert version() == "en-1+3"
    assert Replica(database, replica.model).analyzer.score(["blorf"]) == replica.analyzer.score(["blorf"]) != frozen
    feedback.withdraw(database, "l1")
    assert (
        feedback.append_labels(database, [(labels[1], ("s", 1))], [Span("s", 1, 2)]) == 0
    )  # a replay must not undo it
    assert version() == "en-1+2"
    feedback.withdraw(database, None)
    assert (version(), replica.analyzer.score(["blorf"])) == ("en-1+0", frozen)


def test_a_new_watch_term_fills_in_its_past(database, replica, monkeypatch):
    monkeypatch.setattr("moodwire_services.rescoring._REPLICAS_KNOW_AFTER", 0)
    ingest(replica, [Post("awful cocoa" if n % 2 else "nothing", f"p{n}") for n in range(4100)])
    for term, expected in ((WatchTerm("Cocoa"), 2050), (WatchTerm("Cocoa", exclude=("awful",)), 0)):
        watch.save_term(database, term)
        while fill_in_step(replica) < 1:
            pass
        assert (count(database, topic="cocoa", label=0), count(database)) == (expected, 4100)


def test_filling_in_does_not_chase_a_fast_stream(database, replica, monkeypatch):
    monkeypatch.setattr("moodwire_services.rescoring._REPLICAS_KNOW_AFTER", 0)
    monkeypatch.setattr("moodwire_services.rescoring._CHUNK", 10)
    for step in range(3):
        ingest(replica, [Post("awful cocoa", f"{step}-{n}") for n in range(25)])
        watch.save_term(database, WatchTerm("Cocoa"))
        fill_in_step(replica)
    assert (watch.saved_terms(database)[0].unfilled_to, count(database, topic="cocoa")) == (None, 75)


def test_a_lasting_turn_raises_one_alert(database, replica):
    alerting = Alerting(replica, None)
    for hour, mood in enumerate(("lovely", "lovely", "awful", "awful")):
        ingest(replica, [Post(f"{mood} tea", f"{hour}-{n}", None, NOON + hour * HOUR + n * MINUTE) for n in range(60)])
        alerting.check()
    (alert,) = find_alerts(database, Selection(), 10)
    assert (alert.topic, NOON + HOUR < alert.since < NOON + 3 * HOUR) == ("tea", True)
