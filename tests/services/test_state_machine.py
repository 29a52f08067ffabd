"""The real store, through its API, against a naive one, after each step of a random history."""

import os
from collections import Counter
from itertools import count

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import text

from moodwire.posts.labels import CLASSES
from moodwire.posts.times import DAY, MINUTE, format_time, parse_time
from moodwire.watch.terms import WatchTerm
from moodwire_services.store import tables
from moodwire_services.store.retention import Retention
from tests.services.in_process import NOON
from tests.services.naive_store import NaivePost, NaiveStore

HISTORIES = int(os.environ.get("HISTORIES", 6))
TEXTS = [
    *("love tea, hate coffee", "coffee is great", "iced tea is awful", "lovely chai", "the bus is late", "..."),
    *(f"Follow us to win {n} boxes of our finest tea by Friday #prize{n}" for n in (3, 20, 500)),
    *(f"The price of coffee is ${n} a pound" for n in (2.15, 2.4)),
]
TERMS = [
    WatchTerm("tea"),
    WatchTerm("tea", ("chai",), ("iced tea",)),
    WatchTerm("coffee"),
    WatchTerm("coffee", (), ("tea",)),
]
FILTERS = [
    {}, {"topic": "tea"}, {"topic": "coffee"}, {"label": "negative"}, {"topic": "tea", "label": "positive"},
    {"reposts": "only"}, {"lang": "en", "copies": "exclude"}, {"author": "ann", "muted": "only"},
    {"q": "tea"}, {"q": "is -tea"}, {"q": "coffee", "topic": "tea"}, {"author": "bob", "reposts": "exclude"},
    {"copies": "only", "muted": "include"},
]  # fmt: skip

ids = st.sampled_from("abcdefghijkl")
moments = st.integers(0, 40).map(lambda minutes: NOON + minutes * MINUTE + 20_000)
posts = st.builds(
    NaivePost,
    id=ids,
    text=st.sampled_from(TEXTS),
    version=st.sampled_from([0, 0, NOON, NOON + 1000]),
    created_at=moments,
    topic=st.sampled_from([None, None, None, "tea", "bus"]),
    author=st.sampled_from([None, "ann", "bob"]),
    repost_of=st.sampled_from([None, None, None, None, "original"]),
)


class History(RuleBasedStateMachine):
    def __init__(self, app, router):
        super().__init__()
        self.app, self.naive, self.turns = app, NaiveStore(router), count()
        empty(app)

    @initialize(batch=st.lists(posts, min_size=4, max_size=8), term=st.sampled_from(TERMS))
    def start(self, batch, term):
        self.save_term(term)
        self.send(batch)

    @rule(batch=st.lists(posts, min_size=1, max_size=4))
    def send(self, batch):
        self.app.send(*map(as_record, batch))
        self.naive.send(batch)

    @precondition(lambda self: self.naive.posts)
    @rule(data=st.data(), text=st.sampled_from(TEXTS))
    def edit_without_a_time(self, data, text):
        earlier = data.draw(st.sampled_from(list(self.naive.posts.values())))
        self.send([NaivePost(earlier.id, text, max(earlier.version, NOON) + 5000, None, None, None, None)])

    @precondition(lambda self: self.naive.posts)
    @rule()
    def resend_all(self):
        assert self.app.send(*map(as_record, self.naive.posts.values()))["new"] == 0

    @rule(post_id=ids | st.just("original"), by_record=st.booleans())
    def delete(self, post_id, by_record):
        if by_record:
            self.app.send({"id": post_id, "deleted": True})
        else:
            self.app.http.delete(f"/v1/posts/{post_id}").raise_for_status()
        self.naive.delete(post_id)

    @rule()
    def delete_an_author(self):
        own = [post.id for post in self.naive.posts.values() if post.author == "bob"]
        assert self.app.http.delete("/v1/posts?author=@Bob").json() == {"deleted": len(own)}
        self.naive.delete(*own)

    @rule(author=st.sampled_from(["ann", "bob"]))
    def mute_or_unmute(self, author):
        method = "DELETE" if author in self.naive.muted else "PUT"
        self.app.http.request(method, f"/v1/muted-authors/@{author.title()}").raise_for_status()
        self.naive.muted ^= {author}

    @rule(term=st.sampled_from(TERMS))
    def save_term(self, term):
        self.app.watch(term.name, spellings=term.spellings, exclude=term.exclude)
        self.naive.save_term(term)

    @rule(name=st.sampled_from(["tea", "coffee"]))
    def delete_term(self, name):
        self.app.http.delete(f"/v1/watch/{name}")
        self.naive.delete_term(name)

    @precondition(lambda self: self.naive.retained())
    @rule(data=st.data(), label=st.sampled_from(CLASSES))
    def correct(self, data, label):
        post = data.draw(st.sampled_from(self.naive.retained()))
        self.app.label({"id": f"label-{post.id}", "post_id": post.id, "label": label})
        self.naive.corrections[post.id] = (post.text, post.own_target, label)

    @precondition(lambda self: self.naive.corrections)
    @rule(data=st.data())
    def retract(self, data):
        post_id = data.draw(st.sampled_from(sorted(self.naive.corrections)))
        self.app.http.delete(f"/v1/feedback/label-{post_id}").raise_for_status()
        del self.naive.corrections[post_id]

    @rule()
    def rescore(self):
        self.app.rescore()
        self.naive.rescore()

    @rule()
    def index(self):
        self.app.index()

    @rule(most=st.integers(2, 6))
    def expire_the_oldest(self, most):
        self.app.pass_days(0, Retention(DAY, most, DAY))
        for post in self.naive.retained()[:-most]:
            post.retained = False

    @rule()
    def let_a_week_pass(self):
        self.app.pass_days(8)
        for post in self.naive.retained():
            post.retained = False

    @rule()
    def restart(self):
        self.app.restart()

    @invariant()
    def every_query_agrees(self):
        turn = next(self.turns)
        ranges = {"since": NOON + turn % 20 * MINUTE, "until": NOON + (20 + 7 * turn % 23) * MINUTE}
        for place, filters in enumerate(FILTERS):
            self.check_summary(filters, ranges if (turn + place) % 2 else {})
            self.check_list(filters)
        groups = self.app.get("/v1/sentiment", group_by="topic")["groups"]
        expected = Counter(name for post, _, _ in self.naive.select() for name in self.naive.verdicts(post) if name)
        assert {group["topic"]: group["count"] for group in groups} == expected
        assert {label["post_id"] for label in self.app.get("/v1/feedback")["items"]} == self.naive.corrections.keys()

    def check_summary(self, filters, ranges):
        summary = self.app.get("/v1/sentiment", interval="5m", **filters, **ranges)
        since, until = parse_time(summary["since"]), parse_time(summary["until"])
        assert since <= ranges.get("since", since)
        assert until >= ranges.get("until", until)
        selected = [one for one in self.naive.select(**filters) if not ranges or since <= one[0].created_at < until]
        if "q" in filters or "author" in filters:
            assert summary["partial"] or all(post.retained for post, _, _ in selected)
            selected = [one for one in selected if one[0].retained]
        labels = Counter(label for _, label, _ in selected)
        assert (summary["counts"], summary["skipped"]) == ({name: labels[name] for name in CLASSES}, labels[None])
        scores = [score for _, label, score in selected if label]
        assert summary["mean_score"] == (pytest.approx(sum(scores) / len(scores), abs=1e-3) if scores else None)
        step = 1000 * summary["interval_seconds"]
        by_step = Counter(format_time(post.created_at // step * step) for post, _, _ in selected)
        assert {point["start"]: point["count"] for point in summary["series"] if point["count"]} == by_step

    def check_list(self, filters):
        items = self.app.get("/v1/posts", **filters)["items"]
        listed = {post["id"]: (post["text"], post["label"], post.get("copy_of")) for post in items}
        selected = [post for post, _, _ in self.naive.select(**filters) if post.retained]
        assert listed == {post.id: (post.text, self.naive.verdicts(post)[None][0], post.copy_of) for post in selected}


def as_record(post):
    record = {name: getattr(post, name) for name in ("id", "text", "created_at", "topic", "author", "repost_of")}
    return record | {"edited_at": post.version or None}


def empty(app):
    with app.database.writing() as connection:
        for table in tables.metadata.sorted_tables:
            connection.execute(table.delete())
        is_sqlite = app.database.is_sqlite
        connection.execute(
            text(
                "INSERT INTO search_index (search_index) VALUES ('delete-all')"
                if is_sqlite
                else "DELETE FROM search_index"
            )
        )
    app.restart()


@pytest.mark.timeout(120 + 15 * HISTORIES)
def test_every_query_agrees_with_a_naive_store(on_each_database, router):
    limits = settings(max_examples=HISTORIES, stateful_step_count=20, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: History(on_each_database, router), settings=limits)
