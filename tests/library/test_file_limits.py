"""Files that are far larger, somewhere, than posts need."""

import gzip
import io
import json
import tracemalloc
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from moodwire import InvalidInput, read_file
from moodwire.files import json_values
from moodwire.files.lines import MIB
from moodwire.posts.batches import batched
from moodwire.posts.post import Post, Refusal
from tests.library.test_files import read


def texts_or_lines(events):
    return [event.line if isinstance(event, Refusal) else event.text for event in events]


def test_a_long_cell_is_one_refusal(tmp_path):
    cell = "7,a line within the cell\n" * 10_000
    assert texts_or_lines(read(tmp_path, "a.csv", f'id,text\n1,before\n2,"{cell}"\n3,after\n')) == [
        "before",
        3,
        "after",
    ]


def test_a_quoted_cell_past_the_limit_stops_the_file(tmp_path):
    with pytest.raises(InvalidInput, match="line 2: a row may be at most 8 MiB"):
        read(tmp_path, "a.csv", 'id,text\n1,"' + ("x" * MIB + "\n") * 9 + '"\n')


def test_a_row_of_countless_cells_is_refused(tmp_path):
    assert texts_or_lines(read(tmp_path, "a.csv", "id,text\n" + "," * 1_000_000 + "x\n2,after\n")) == [2, "after"]


def test_quotes_that_never_close_do_not_take_quadratic_time(tmp_path):
    with pytest.raises(InvalidInput, match="quotes never close"):
        read(tmp_path, "a.csv", "id,text\n" + ("x" * 1000 + '","y\n') * 1000)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.jsonl.gz", '{"text": "', '"}\n{"text": "after"}'),
        ("a.csv.gz", "id,text\n1,", "\n2,after"),
        ("a.txt.gz", "", "\nafter"),
    ],
)
def test_a_huge_line_is_skipped_in_bounded_memory(tmp_path, monkeypatch, name, before, after):
    monkeypatch.setattr(json_values, "LARGEST_RECORD", MIB)
    (tmp_path / name).write_bytes(
        gzip.compress(before.encode()) + gzip.compress(b"x" * MIB) * 100 + gzip.compress(after.encode())
    )
    tracemalloc.start()
    refusal, post = read_file(tmp_path / name)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (type(refusal), post.text) == (Refusal, "after")
    assert peak < 40 * MIB


def test_a_huge_record_in_an_array_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(json_values, "LARGEST_RECORD", MIB)
    with pytest.raises(InvalidInput, match="a JSON record may be at most"):
        read(tmp_path, "a.json", json.dumps([{"text": "x" * 3 * MIB}]))


def test_a_wrapper_may_be_larger_than_a_record(tmp_path, monkeypatch):
    monkeypatch.setattr(json_values, "LARGEST_RECORD", 300_000)
    monkeypatch.setattr(json_values, "_LARGEST_WHOLE_WRAPPER", 10_000)
    posts = [{"id": str(number), "text": "x" * 500} for number in range(2_000)]
    document = {"name": "a chat", "chat": {"messages": posts}, "users": [{"text": "a profile"}]}
    assert [post.id for post in read(tmp_path, "a.json", json.dumps(document, indent=1))] == [p["id"] for p in posts]


def test_a_stray_cell_at_a_sheets_far_corner_is_left_out(tmp_path):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["id", "text"], [1, "I love it"]):
        book.active.append(row)
    book.active["XFD1048576"] = book.active["XFD1"] = "oops"  # as a rectangle, 550 GB
    book.save(content)
    assert read(tmp_path, "a.xlsx", content.getvalue()) == [Post("I love it", "1")]


def test_a_workbook_that_unpacks_without_end_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 65 * MIB)
    with pytest.raises(InvalidInput, match="unpacks to 65 MiB"):
        list(read_file(tmp_path / "a.xlsx"))


def test_a_parquet_time_out_of_range_spoils_one_row(tmp_path):
    times = pyarrow.array([2**62, 1_772_619_300_000], pyarrow.timestamp("ms"))
    pyarrow.parquet.write_table(pyarrow.table({"text": ["a", "b"], "created_at": times}), tmp_path / "a.parquet")
    assert texts_or_lines(read_file(tmp_path / "a.parquet")) == [1, "b"]


def test_wide_rows_make_smaller_batches():
    wide = Post("x", meta={"notes": "y" * 60_000})
    assert max(map(len, batched([wide] * 1_000))) < 100
