"""An answer is about what was asked, and says what it really counts."""

import csv
import io

import pytest

from moodwire.posts.times import DAY, HOUR, MINUTE, format_time, parse_time
from tests.services.in_process import NOON


def every_minute(app, count):
    app.send(*({"text": "lovely tea", "created_at": NOON + n * MINUTE} for n in range(count)))


def series(app, **query):
    return {point["start"]: point["count"] for point in app.get("/v1/sentiment", **query)["series"]}


@pytest.mark.parametrize(("since", "until"), [(0, 5), (30, 60), (20, 50), (59, 61)])
def test_a_range_of_merged_minutes_is_the_one_that_is_counted(app, since, until):
    every_minute(app, 90)
    app.pass_days(8)
    answer = app.get("/v1/sentiment", since=NOON + since * MINUTE, until=NOON + until * MINUTE)
    first, last = ((parse_time(answer[end]) - NOON) // MINUTE for end in ("since", "until"))
    assert (first, last) == (since // 15 * 15, -(-until // 15) * 15)
    assert answer["count"] == last - first


def test_a_series_is_no_finer_than_its_counts(app):
    every_minute(app, 30)
    app.pass_days(8)
    assert list(series(app, interval="1m").values()) == [15, 15]


def test_days_are_those_of_the_zone_also_after_minutes_have_merged(on_each_database):
    app = on_each_database
    app.send(*({"text": "hi", "created_at": f"2026-03-04T{time}Z"} for time in ("18:29", "18:31", "18:32")))
    expected = {"2026-03-03T18:30:00Z": 1, "2026-03-04T18:30:00Z": 2}
    assert series(app, interval="1d", tz="Asia/Kolkata") == expected
    app.pass_days(8)
    assert series(app, interval="1d", tz="Asia/Kolkata") == expected


def test_a_day_on_which_the_clocks_change_has_its_own_length(app):
    start = parse_time("2026-03-27T23:00Z")
    app.send(*({"text": "hi", "created_at": start + n * HOUR} for n in range(71)))
    assert list(series(app, interval="1d", tz="Europe/Berlin").values()) == [24, 23, 24]


def test_weeks_start_on_monday(app):
    app.send(*({"text": "hi", "created_at": NOON + n * DAY} for n in range(7)))
    assert series(app, interval="1w") == {"2026-03-02T00:00:00Z": 5, "2026-03-09T00:00:00Z": 2}


def test_a_time_with_no_zone_is_in_tz(app):
    answer = app.get("/v1/sentiment", since="2026-03-04", until="2026-03-05T00:00Z", tz="America/New_York")
    assert (answer["since"], answer["until"]) == ("2026-03-04T05:00:00Z", "2026-03-05T00:00:00Z")


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("sentiment?autor=alice", "takes no autor"),
        ("sentiment?topic=a&topic=b", "given 2 times"),
        ("sentiment?window=soon", "duration"),
        ("sentiment?label=great", "label must be"),
        ("sentiment?emotion=bliss", "emotion must be"),
        ("sentiment?lang=en,es", "one language"),
        ("sentiment?since=x", "not a time"),
        ("sentiment?tz=Mars/Olympus", "IANA"),
        ("sentiment?tz=../../etc", "IANA"),
        ("sentiment?interval=90s", "whole number of minutes"),
        ("sentiment?window=1h&since=2020-01-01", "not both"),
        ("sentiment?since=1971-01-01&interval=1m", "20,000 points"),
        ("sentiment?topic_id=x", "topic_id"),
        ("posts?interval=1h", "takes no interval"),
        ("posts.csv?cursor=1", "takes no cursor"),
        ("stream?limit=1", "takes no limit"),
        ("alerts?label=negative", "takes no label"),
        ("alerts?q=bag", "takes no q"),
        ("status?topic=a", "takes no topic"),
        ("watch?window=1h", "takes no window"),
        ("feedback?topic=a", "takes no topic"),
    ],
)
def test_what_a_route_cannot_honour_is_refused(shared_server, query, cause):
    answer = shared_server.http.get(f"/v1/{query}")
    assert answer.status_code == 422
    assert cause in answer.json()["error"]


def test_an_author_is_found_in_any_case(app):
    app.send(
        {"text": "one", "author": "Alice"}, {"text": "two", "author": "@alice"}, {"text": "three", "author": "bob"}
    )
    assert app.count(author="ALICE") == len(app.get("/v1/posts", author="@Alice")["items"]) == 2


def test_summaries_count_languages(app):
    app.send("lovely", "awful", "今日はとても楽しかったです")
    assert app.get("/v1/sentiment")["languages"] == {"en": 2, "ja": 1}
    assert app.count(lang="en-GB") == 2


def test_search_is_the_same_with_and_without_the_index(on_each_database):
    app = on_each_database
    texts = ["lost my bag", "lost bag", "a bag and a hat", "AT&amp;T is down", "который час", "мой кот", "100% 😡"]
    app.send(*({"id": n, "text": text} for n, text in enumerate(texts)))
    expected = {
        "lost bag": "01", "lost AND bag": "01", "“lost bag”": "1", "bag -lost": "2", "hat OR кот": "25", "AT&T": "3",
        "😡": "6", "-bag -кот": "346", "nothing": "",
    }  # fmt: skip

    def found():
        return {q: "".join(sorted(post["id"] for post in app.get("/v1/posts", q=q)["items"])) for q in expected}

    assert found() == expected
    app.index()
    assert found() == expected
    assert [app.count(q=q) for q in expected] == list(map(len, expected.values()))


def test_an_answer_says_when_expired_posts_make_it_partial(app):
    app.send({"text": "old tea", "created_at": NOON})
    app.pass_days(8)
    app.send({"text": "new tea", "created_at": NOON + DAY})
    searched, counted = app.get("/v1/sentiment", q="tea"), app.get("/v1/sentiment")
    assert (searched["count"], searched["partial"]) == (1, True)
    assert (counted["count"], counted["partial"]) == (2, False)
    assert app.get("/v1/posts")["partial"]
    assert not app.get("/v1/sentiment", q="tea", since=format_time(NOON + MINUTE))["partial"]


def test_an_export_has_the_labels_towards_its_topic(app):
    for name in ("Acme", "Bolt"):
        app.watch(name)
    app.send("I really like Acme but Bolt is terrible")
    (row,) = csv.DictReader(io.StringIO(app.http.get("/v1/posts.csv?topic=bolt").text))
    assert (row["topic"], row["label"]) == ("Bolt", "negative")
