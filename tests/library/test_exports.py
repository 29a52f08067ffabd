"""Files whose posts and columns have to be found."""

import json
from pathlib import Path

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodwire import InvalidInput, read_file
from moodwire.files.reading import PostFile
from moodwire.posts.post import Event, Refusal
from moodwire.posts.python_values import as_events
from moodwire.posts.records import RecordReader, as_record
from moodwire.posts.times import format_time
from tests.library.test_files import read, workbook
from tests.library.test_records import KEYS

EXPORTS = Path(__file__).parents[1] / "cases" / "exports"
CASES = [json.loads(line) for line in (EXPORTS / "expected.jsonl").read_bytes().splitlines()]
GOOD, BAD = "The kettle is superb", "The lid broke again"
WHEN = "2026-03-14T10:15:00Z"
POSTS = [{"id": "1", "text": GOOD}, {"id": "2", "text": BAD}]


def shown(post):
    created_at = post.created_at and format_time(post.created_at)
    return {"id": post.id, "text": post.text, "created_at": created_at, "author": post.author}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_an_export_gives_its_posts(case):
    assert list(map(shown, read_file(EXPORTS / case["file"]))) == case["posts"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_server_reads_the_same_posts_from_what_is_published(case):
    posts = list(read_file(EXPORTS / case["file"]))
    assert [event for post in posts for event in RecordReader()(as_record(post))] == posts


@pytest.mark.parametrize("case", [case for case in CASES if ".json" in case["file"]], ids=lambda case: case["file"])
def test_the_library_reads_a_dict_as_the_file_reader_does(case):
    text = (EXPORTS / case["file"]).read_text("utf-8")
    records = list(map(json.loads, text.splitlines())) if case["file"].endswith("l") else [json.loads(text)]
    assert list(map(shown, as_events(records))) == case["posts"]


def test_the_library_reads_the_whole_text_of_a_tweets_dict():
    (post,) = as_events([{"id_str": "1", "text": "The kettle…", "extended_tweet": {"full_text": GOOD}}])
    assert post.text == GOOD


def test_a_list_in_a_row_is_no_envelope():
    (post,) = as_events(pandas.DataFrame({"review": [GOOD], "items": [["kettle", "lid"]]}))
    assert post.text == GOOD


def test_a_dataframes_columns_are_found_as_a_files_are():
    frame = pandas.read_csv(EXPORTS / "date-and-time-columns.csv")
    assert list(map(shown, as_events(frame))) == list(map(shown, read_file(EXPORTS / "date-and-time-columns.csv")))


@pytest.mark.parametrize(
    "document",
    [
        {"message": "ok", "comments": POSTS},
        {"response": {"count": 2, "docs": POSTS}},
        {"hits": {"hits": [{"_id": post["id"], "_source": {"body": post["text"]}} for post in POSTS]}},
        {"data": {"search": {"edges": [{"cursor": "c", "node": post} for post in POSTS]}}},
        {"feed": [{"post": post, "reply": {"parent": {"id": "9", "text": "another's"}}} for post in POSTS]},
        {
            "data": {
                "children": [
                    {"data": {"id": "1", "body": GOOD, "replies": {"data": {"children": [{"data": POSTS[1]}]}}}}
                ]
            }
        },
        {"rows": [{"id": post["id"], "q7": post["text"]} for post in POSTS]},
        [{"post": {"id": post["id"], "record": {"text": post["text"]}}} for post in POSTS],
        [[POSTS[0]], [POSTS[1]]],
        pandas.DataFrame(POSTS).to_dict("list"),
        *(json.loads(pandas.DataFrame(POSTS).to_json(orient=orient)) for orient in ("index", "split", "table")),
    ],
    ids=lambda document: str(document)[:30],
)
def test_records_are_found_inside_a_wrapper(tmp_path, document):
    assert [{"id": post.id, "text": post.text} for post in read(tmp_path, "a.json", json.dumps(document))] == POSTS


@pytest.mark.parametrize(
    "content",
    [
        f"n,Review Body\n1,{GOOD}\n2,{BAD}\n",
        f"n,What did you think of it?\n1,{GOOD}\n2,{BAD}\n",
        f"title,comments,body\nKettles,4,{GOOD}\nLids,2,{BAD}\n",
        f"user_description,q7\nI make fine tea,{GOOD}\nI live in Leeds,{BAD}\n",
        f"content,rawContent\n{GOOD},{GOOD}\n{BAD},{BAD}\n",
        f"title,body\n{GOOD},\nLids,{BAD}\n",
        f"0,1\n4,{GOOD}\n0,{BAD}\n",
        f"Kettles\nExported,Monday\n1,5,{GOOD}\n2,1,{BAD}\n",
        f"sep=;\n1;5;{GOOD}\n2;1;{BAD}\n",
        f"positive;{GOOD}\nnegative;{BAD}\n",
        f"{GOOD}\n{BAD}\n",
        f"Feedback\n{GOOD}\n{BAD}\n",
        f"1,{GOOD}\nid,text\n2,{BAD}\n",
        f"Exported,2026-03-14\nid,text\n1,{GOOD}\n2,{BAD}\n",
    ],
)
def test_the_text_is_found(tmp_path, content):
    assert [post.text for post in read(tmp_path, "a.csv", content)] == [GOOD, BAD]


def test_a_post_that_is_a_columns_name_is_no_header(tmp_path):
    texts = [GOOD, BAD, "comment", GOOD]
    content = "".join(f"{number},{text}\n" for number, text in enumerate(texts))
    assert [post.text for post in read(tmp_path, "a.csv", content)] == texts


def test_a_table_with_no_header_is_told_from_lines_of_text(tmp_path):
    assert [post.text for post in read(tmp_path, "a.txt", f"1\t{GOOD}\n2\t{BAD}\t\n")] == [GOOD, BAD]


def test_a_number_names_a_column(tmp_path):
    content = f"1,6,{GOOD},{BAD}\n2,7,{BAD},{GOOD}\n"
    assert [(post.id, post.text) for post in read(tmp_path, "a.csv", content, text="4", id="2")] == [
        ("6", BAD),
        ("7", GOOD),
    ]


@pytest.mark.parametrize(
    ("content", "flag"),
    [
        (f"1,{GOOD},{BAD}\n2,{BAD},{GOOD}\n", "--text-field"),
        (f"text,ordered,shipped\n{GOOD},2026-03-01,2026-03-09\n", "--time-field"),
        (f"text,date\n{GOOD},2026-03-14 15:45 IST\n", "--time-field"),
    ],
)
def test_an_ambiguity_names_the_flag_that_settles_it(tmp_path, content, flag):
    with pytest.raises(InvalidInput, match=flag):
        read(tmp_path, "a.csv", content)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("when", WHEN),
        ("user_created,Posted On", f"2011-01-01,{WHEN}"),
        ("Page Created,Post Created", f"2011-01-01,{WHEN}"),
        ("Date,Hour", "14/03/2026,10:15 AM"),
        ("date,time,timezone", "2026-03-14,11:15,Europe/Paris"),
        ("date,user_timezone", "2026-03-14 10:15,Europe/Paris"),
        ("Date (UTC-5)", "2026-03-14 05:15"),
        ("date,unix_time", "2026-03-14,1773483300"),
        ("time,created_utc", "3h,1773483300.0"),
        ("Date", "46095.427083333"),
        ("Date", "20260314101500"),
    ],
)
def test_the_time_is_found(tmp_path, header, cells):
    (post,) = read(tmp_path, "a.csv", f"text,{header}\n{GOOD},{cells}\n")
    assert format_time(post.created_at) == WHEN


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,time\nx,45000\n"),
        ("a.csv", "text,date\nx,50000\n"),
        ("a.csv", "text,user_created\nx,2011-01-01\n"),
        ("a.jsonl", '{"text": "x", "date": 45000}'),
    ],
)
def test_what_is_not_the_posts_time_is_not_taken_for_it(tmp_path, name, content):
    assert read(tmp_path, name, content)[0].created_at is None


def test_a_parents_id_does_not_merge_its_comments(tmp_path):
    assert [post.id for post in read(tmp_path, "a.csv", f"post_id,text\n7,{GOOD}\n7,{BAD}\n")] == [None, None]


@pytest.mark.parametrize(("written", "code"), [("Spanish", "es"), ("pt-BR", "pt"), ("Python", None), ("Go", None)])
def test_a_language_column_counts_only_if_it_names_a_language(tmp_path, written, code):
    assert read(tmp_path, "a.csv", f"text,language\nx,{written}\n")[0].lang == code


def test_backslashes_that_people_typed_are_kept(tmp_path):
    texts = ["Saved in C:\\new folder", "and D:\\notes too", "end each line with \\n please"]
    assert [post.text for post in read(tmp_path, "a.csv", "\n".join(["text", *texts]))] == texts


def test_a_sheet_with_no_header_is_found_among_others(tmp_path):
    content = workbook([["Total", 2]], [[1, GOOD], [2, BAD]])
    assert [post.text for post in read(tmp_path, "a.xlsx", content)] == [GOOD, BAD]


def test_the_notes_say_which_column_served_for_what(tmp_path):
    (tmp_path / "a.csv").write_text(f"Kettles\nTweets,Day,Time\n{GOOD},2026-03-14,10:15\n")
    list(source := PostFile(tmp_path / "a.csv"))
    assert source.notes() == [
        "text from 'Tweets', time from 'Day' and 'Time', no id (see --id-field)",
        "1 row above the table left out",
    ]


NAMES = st.sampled_from([*KEYS, *"body title selftext date time timezone user name language replies columns 0".split()])
SCALARS = st.none() | st.integers() | st.floats() | st.sampled_from([GOOD, WHEN, "10:15", "+0530", "", "\ud83d", "u"])
DOCUMENTS = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4), max_leaves=12
)


@given(st.dictionaries(NAMES, DOCUMENTS, max_size=5))
def test_any_mapping_is_read_or_refused(record):
    assert all(isinstance(event, Event | Refusal) for event in as_events([record]))


@given(st.lists(st.lists(NAMES | SCALARS.map(ascii), max_size=4), max_size=5))
def test_any_table_is_read_or_refused(tmp_path_factory, rows):
    content = "\n".join(",".join(cell.strip("'") for cell in row) for row in rows)
    try:
        events = read(tmp_path_factory.getbasetemp(), "any.csv", content)
    except InvalidInput as error:
        assert "--" in str(error)
    else:
        assert all(isinstance(event, Event | Refusal) for event in events)
