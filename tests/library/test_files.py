import bz2
import csv
import gzip
import io
import json
import lzma
import tracemalloc
from collections import deque
from datetime import datetime

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodwire import InvalidInput, read_file
from moodwire.files.labelled import parse_label_map, read_labelled
from moodwire.files.reading import FileOptions
from moodwire.posts.post import Refusal
from moodwire.text.repair import repair

ROWS = [
    {"id": "1900000000000000003", "text": 'The café’s "best"; truly,\nno doubt', "created_at": "2026-03-04T10:15:00Z"},
    {"id": "2", "text": "=awful", "created_at": "2026-03-25T10:15:00Z"},
]
EXPECTED = [(row["id"], row["text"], int(datetime.fromisoformat(row["created_at"]).timestamp() * 1000)) for row in ROWS]
JSON_LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def table(delimiter=",", header=("id", "text", "created_at"), rows=None):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([header, *(rows or [row.values() for row in ROWS])])
    return text.getvalue()


def workbook(*sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(content)
    return content.getvalue()


def parquet():
    content = io.BytesIO()
    rows = [{**row, "id": int(row["id"]), "created_at": datetime.fromisoformat(row["created_at"])} for row in ROWS]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), content)
    return content.getvalue()


SHEET = [
    ["Export"],
    [],
    ["ID", "Tweet", "Date"],
    *([r["id"], r["text"], datetime.fromisoformat(r["created_at"][:-1])] for r in ROWS),
]
ARCHIVE = [{"tweet": {"id_str": r["id"], "full_text": r["text"], "created_at": r["created_at"]}} for r in ROWS]
FORMS = {
    "a.jsonl": JSON_LINES.encode(),
    "no-suffix": JSON_LINES.encode(),
    "a.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "compressed-unawares.json": gzip.compress(JSON_LINES.encode()),
    "a.csv.bz2": bz2.compress(table().encode()),
    "a.csv.xz": lzma.compress(table().encode()),
    "powershell.jsonl": JSON_LINES.replace("\n", "\r\n").encode("utf-16"),
    "array.json": json.dumps(ROWS).encode(),
    "indented.json": json.dumps(ROWS, indent=2).encode("utf-8-sig"),
    "wrapped.json": json.dumps({"items": ROWS}, indent=2).encode(),
    "tweets.js": f"window.YTD.tweets.part0 = {json.dumps(ARCHIVE, indent=2)}".encode(),
    "a.csv": table().encode(),
    "table.txt": table("\t").encode("utf-16"),
    "fenced.csv": f"```csv\n{table()}```\n".replace("\n2,", "\n2.0,").encode(),
    "A.TSV": table("\t").encode(),
    "semicolons.csv": ("sep=;\n" + table(";")).encode("utf-8-sig"),
    "windows.csv": table().encode("cp1252"),
    "title.csv": ("Tweet\nExported on Monday, by me\n\n" + table() + ",,\n\n").encode(),
    "names.csv": table(header=("Tweet ID", " Full Text", "TIMESTAMP")).encode(),
    "day-first.csv": table(
        rows=[(r["id"], r["text"], f"{r['created_at'][8:10]}/03/2026 10:15") for r in ROWS]
    ).encode(),
    "one-line-wrapper.json": json.dumps({"padding": "x" * 300_000, "result": {"rows": ROWS}}).encode(),
    "lenient.json": ("```json\n# mine\n[\n" + JSON_LINES.replace("}", ', "x": NaN},') + "];\n```").encode(),
    "rows.json": json.dumps([list(ROWS[0]), *(list(row.values()) for row in ROWS)]).encode(),
    "a.parquet.gz": gzip.compress(parquet()),
    "a.xlsx": workbook([["notes"]], SHEET),
    "a.parquet": parquet(),
}


def read(tmp_path, name, content, **fields):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_file(tmp_path / name, **fields))


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_posts(tmp_path, name):
    assert [(post.id, post.text, post.created_at) for post in read(tmp_path, name, FORMS[name])] == EXPECTED


@pytest.mark.parametrize("line", ["I love it", "a plain post, with nothing odd in it", "1,2"])
def test_a_file_that_starts_in_ascii_is_utf_8(tmp_path, line):
    assert read(tmp_path, "a.txt", f"{line}\n" * (300_000 // len(line)) + "café 😀\n")[-1].text == "café 😀"


def test_one_post_a_line(tmp_path):
    lines = ["Great post, thanks", "[video] {odd}", "# not a comment"]
    assert [post.text for post in read(tmp_path, "a.txt", "\r\n\r\n".join(lines))] == lines
    assert [post.text for post in read(tmp_path, "a.csv", 'text\nyes, really\n"quoted, too"\n')] == [
        "yes, really",
        "quoted, too",
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "tweet,comment\na,b\n", "--text-field"),
        ("a.csv", "text,text\na,b\n", "two columns"),
        ("a.csv", "a,b\n1,2\n", "--text-field"),
        ("a.csv", "text,date\nhi,03/04/2026\n", "--day-first"),
        ("a.xlsx", workbook(SHEET, SHEET), "--sheet"),
        ("a.json", '[{"text": "a"},\n{"text": oops}]', "line 2"),
        ("a.jsonl.gz", gzip.compress(JSON_LINES.encode())[:-20], "ended before"),
        ("a.parquet", b"PAR1 nonsense", "Parquet"),
        ("a.jsonl.zst", b"\x28\xb5\x2f\xfd" + b"nonsense" * 9, "cannot be read"),
        ("a.xlsx", b"PK\3\4 nonsense", "not a workbook"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '[{"text": "a", "n": ' + "1" * 5_000 + "}]", "number is too long"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "bytes",
)
def test_what_cannot_be_read_names_its_cause(tmp_path, name, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(tmp_path, name, content)


def test_misspelt_field_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match="--text-field names 'bdy'"):
        read(tmp_path, "a.jsonl", '{"body": "x"}', text="bdy")


def test_bad_rows_have_line_numbers_and_spare_the_rest(tmp_path):
    events = read(
        tmp_path, "a.csv", 'id,text\n1,"two\nlines"\n2,too,many\n3,"never closed\n4,fine\n5,"Quote" and more\n'
    )
    assert [e.line if isinstance(e, Refusal) else e.text for e in events] == [
        "two\nlines",
        4,
        '"never closed',
        "fine",
        '"Quote" and more',
    ]
    events = read(tmp_path, "a.jsonl", '{"text": "😀"}\n\n{oops\n'.encode() * 20 + b'{"text": "\xff"}\n')
    assert (events[0].text, events[1].line, events[-1].line) == ("😀", 3, 61)


def test_a_bad_byte_in_a_json_array_spoils_one_record(tmp_path):
    events = read(tmp_path, "a.json", b'[{"text": "a"}, {"text": "caf\xe9"}, {"text": "b"},]')
    assert [type(event).__name__ for event in events] == ["Post", "Refusal", "Post"]


def test_ids_that_a_spreadsheet_rounded_do_not_merge_posts(tmp_path):
    assert [post.id for post in read(tmp_path, "a.csv", "id,text\n1.9E+18,a\n1.9E+18,b\n")] == [None, None]


@given(
    st.lists(
        st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from('",; \n'), max_size=12),
        min_size=1,
        max_size=5,
    )
)
def test_any_text_survives_csv(tmp_path_factory, texts):
    content = table(header=("id", "text"), rows=list(enumerate(texts))).encode("utf-8-sig")
    posts = read(tmp_path_factory.getbasetemp(), "any.csv", content)
    assert [post.text.split() for post in posts] == [repair(text).split() for text in texts]


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl"])
def test_a_larger_file_takes_no_more_memory(tmp_path, name):
    def peak(count):
        rows = [{"id": n, "text": f"post number {n} " * 5} for n in range(count)]
        forms = {"a.json": json.dumps(rows), "a.jsonl": "\n".join(map(json.dumps, rows))}
        (tmp_path / name).write_text(forms.get(name) or table(header=("id", "text"), rows=[r.values() for r in rows]))
        tracemalloc.start()
        deque(read_file(tmp_path / name), 0)
        _, highest = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return highest

    assert peak(3_000) * 1.3 > peak(30_000)


def test_labels(tmp_path):
    def labels(column, mapping=None):
        (tmp_path / "a.csv").write_text("Text,Sentiment\n" + "".join(f"post,{label}\n" for label in column.split()))
        refused = []
        rows = read_labelled(tmp_path / "a.csv", FileOptions(), parse_label_map(mapping), refused.append)
        return [row.label for row in rows], [refusal.line for refusal in refused]

    assert labels("NEG Neutral positive mixed") == ([0, 1, 2], [5])
    assert labels("-1 0 1.0") == ([0, 1, 2], [])
    assert labels("0 4", "0=negative,4=positive") == labels("0 1", "neg,pos") == ([0, 2], [])
    with pytest.raises(InvalidInput, match="--labels"):
        labels("0 1 2")


def test_labels_are_found_in_a_table_with_no_header(tmp_path):
    (tmp_path / "a.tsv").write_text("801\tpositive\tI love this kettle\n802\tnegative\tThe lid broke again\n")
    rows = read_labelled(tmp_path / "a.tsv", FileOptions(), {}, print)
    assert [(row.text, row.label) for row in rows] == [("I love this kettle", 2), ("The lid broke again", 0)]
