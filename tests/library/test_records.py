import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodwire.errors import AmbiguousInput, InvalidInput
from moodwire.posts.layout import Cells, Fields
from moodwire.posts.platforms import MARKERS
from moodwire.posts.post import AuthorDeletion, Deletion, Event, Post, Refusal
from moodwire.posts.records import RecordReader, as_record, decode_record
from moodwire.posts.times import format_time, parse_time
from tests.support import cases

read = RecordReader()


@pytest.mark.parametrize("case", cases("wire-formats"), ids=lambda case: case["name"])
def test_wire_formats(case):
    events = read(case["record"])
    posts = [
        {"id": p.id, "text": p.text, "created_at": format_time(p.created_at)} for p in events if isinstance(p, Post)
    ]
    assert posts == case["posts"]
    assert [event.id for event in events if not isinstance(event, Post)] == (
        [case["deletes"]] if "deletes" in case else []
    )
    assert [bool(p.repost_of) for p in events if isinstance(p, Post)] == ["retweet" in case["name"]] * len(posts)
    assert [again for event in events for again in read(as_record(event))] == events


def test_an_x_edit_deletes_its_forerunners():
    post, *deletions = read({"data": {"id": "3", "text": "fixed", "edit_history_tweet_ids": ["1", "2", "3"]}})
    assert (post.id, deletions) == ("3", [Deletion("1"), Deletion("2")])


def test_plain_posts():
    assert read("RT @ann: hello")[0].repost_of == "@ann"
    assert read({"id": 2**70, "text": "x"})[0].id == str(2**70)
    assert read({"text": "x", "date": "soon", "user": {"a": 1}}) == [Post("x", meta={"date": "soon", "user": {"a": 1}})]
    assert "created_at is not a time" in read({"text": "x", "created_at": "soon"})[0].error
    assert "limit is 65,536" in read({"text": "x", "blob": "y" * 70_000})[0].error


def test_a_stream_guesses_no_language_or_author():
    (post,) = read({"text": "I love it", "language": "Python", "user": "ann", "created": "2011-01-01"})
    assert post == Post("I love it", meta={"language": "Python", "user": "ann", "created": "2011-01-01"})


def test_a_stream_still_knows_the_usual_names():
    (post,) = read({"body": "x", "tweet_id": 7, "timestamp": 1772619300, "aspect": "lid"})
    assert (post.text, post.id, post.created_at, post.topic) == ("x", "7", 1772619300000, "lid")


@pytest.mark.parametrize("number", [50000, 45000, "45000", 123_456_789, 1_900_000_000_000_000_101])
def test_a_number_under_time_is_no_date(number):
    assert read({"text": "x", "time": number})[0].created_at is None


def test_eight_digits_are_a_day():
    assert format_time(parse_time(20240304)) == format_time(parse_time("20240304")) == "2024-03-04T00:00:00Z"


def test_ten_digits_that_are_a_past_epoch_stay_one():
    assert format_time(parse_time(1701010110)) == "2023-11-26T14:48:30Z"


@pytest.mark.parametrize("event", [AuthorDeletion("ann"), Post("x", author="ann", author_id="7", fallback_id="f")])
def test_an_event_reads_back_from_its_record(event):
    assert read(as_record(event)) == [event]


@pytest.mark.parametrize(
    "record",
    [
        Cells(author="ann", deleted=True),
        {"author": "ann", "deleted": True, "body": "x"},
        {"author": "ann", "deleted": True, "id": None},
        {"author": " ", "deleted": True},
    ],
)
def test_an_author_is_never_erased_by_accident(record):
    assert isinstance(read(record)[0], Refusal)


def test_odd_values_among_other_fields_do_not_cost_the_post():
    (post,) = read({"text": "x", "bio": "cut \ud83d", "big": 2**70})
    assert post.meta == {"bio": "cut \ufffd", "big": str(2**70)}


def test_other_fields_may_not_nest_without_end():
    deep = []
    for _ in range(150):
        deep = [deep]
    assert "nest over 100 deep" in read({"text": "x", "deep": deep})[0].error


@pytest.mark.parametrize("value", [b"\n\x09I love it", b"\x02\x37\x12I love it", b"\n(" + b"I love it " * 4])
def test_binary_that_is_valid_utf_8_is_not_text(value):
    with pytest.raises(InvalidInput, match="binary"):
        decode_record(value)


def test_fields_reach_into_any_json():
    reader = RecordReader(Fields(text="post.parts.0", id="post.key"))
    (post,) = reader({"post": {"parts": ["hello"], "key": 7}})
    assert (post.text, post.id) == ("hello", "7")


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-04T10:15:00Z", "2026-03-04 11:15:00+01:00", "2026-03-04 10:15", "Wed Mar 04 10:15:00 +0000 2026",
        "Wed, 04 Mar 2026 05:15:00 EST", "4 March 2026 10:15", "Mar 4, 2026 10:15 AM", "2026/03/04 10:15:00 UTC",
        "04.03.2026 10:15", "Wed Mar 04 2026 11:15:00 GMT+0100", 1772619300, "1772619300000", 1772619300000000,
        1772619300.0, "20260304101500", 20260304101500, "202603041015", "20260304101500000", "20260304T101500Z",
        "Wed Mar 04 02:15:00 PST 2026", "Mar 4, 2026 · 10:15 AM UTC", "March 04, 2026 at 10:15AM",
        "Wed Mar 04 2026 11:15:00 GMT+0100 (Central European Standard Time)",
    ],
)  # fmt: skip
def test_times(written):
    assert format_time(parse_time(written)) == "2026-03-04T10:15:00Z"


@pytest.mark.parametrize(
    "written",
    ["10:15", "yesterday", 2026, 50000, "46085.4", float("inf"), True, "0001-01-01", 1e30, float("nan"), [], "March"],
)
def test_non_times(written):
    with pytest.raises(InvalidInput, match="not a time"):
        parse_time(written)


def test_ambiguous_date_needs_an_order():
    with pytest.raises(AmbiguousInput, match="--day-first"):
        parse_time("03/04/2026")
    days = [
        parse_time("03/04/2026", day_first=True),
        parse_time("03/04/2026", day_first=False),
        parse_time("25/04/2026"),
    ]
    assert [format_time(day)[:10] for day in days] == ["2026-04-03", "2026-03-04", "2026-04-25"]


def test_kafka_values():
    assert decode_record(b"[video] plain text") == "[video] plain text"
    assert decode_record('\ufeff{"text": "é"}'.encode()) == {"text": "é"}
    for value, cause in ((None, "no value"), (b"\xff", "UTF-8"), (b'{"text": ', "JSON"), (b"\0\0\0\0\1x", "Avro")):
        with pytest.raises(InvalidInput, match=cause):
            decode_record(value)


KEYS = (
    sorted(MARKERS)
    + "text id created_at kind commit record content type includes schema reblog deleted status after before object author account".split()
    + "visibility event_type to value".split()
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "x", "update", "delete", "retweeted", "u", "d", "Create", "post.create", "at://", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
    max_leaves=12,
)


@given(st.lists(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=5), min_size=5, max_size=5))
def test_any_json_is_read_or_refused(records):
    assert all(isinstance(event, Event | Refusal) for record in records for event in read(record))


@given(st.text("0123456789/-.:T +ZMarPM", max_size=24))
def test_any_text_is_a_time_or_refused(text):
    try:
        assert format_time(parse_time(text)).endswith("Z")
    except InvalidInput as error:
        assert "not a time" in str(error) or isinstance(error, AmbiguousInput)
