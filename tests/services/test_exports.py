"""Exports on their way into a server, and out of it."""

import csv
import io
import json
from datetime import datetime

import openpyxl
from typer.testing import CliRunner

from moodwire.posts.records import RecordReader
from moodwire_services.cli.app import app as command
from tests.library.test_exports import CASES, EXPORTS

POST = {"id": "1900000000000000101", "text": "=I love Corvex", "created_at": "2026-03-04T10:15:00Z", "shop": 7}


def test_csv_has_probabilities_targets_and_meta(app):
    app.watch("Corvex")
    app.send(POST)
    (row,) = csv.DictReader(io.StringIO(app.http.get("/v1/posts.csv").text))
    stored = app.get(f"/v1/posts/{POST['id']}")
    assert float(row["p_positive"]) == stored["probabilities"]["positive"]
    assert [target["topic"] for target in json.loads(row["targets"])] == ["Corvex"]
    assert json.loads(row["meta"]) == {"shop": 7}


def test_xlsx_keeps_a_long_id_and_needs_no_apostrophe(app):
    app.send(POST)
    _, cells = openpyxl.load_workbook(io.BytesIO(app.http.get("/v1/posts.xlsx").content)).active.iter_rows()
    assert [(cell.value, cell.data_type) for cell in cells[:3]] == [
        (POST["id"], "s"),
        (datetime(2026, 3, 4, 10, 15), "d"),
        (POST["text"], "s"),
    ]


def test_a_repaired_text_is_what_is_stored_and_searched(app):
    app.send({"id": "1", "text": "AT&amp;T donâ€™t care"})
    assert [post["text"] for post in app.get("/v1/posts", q="AT&T")["items"]] == ["AT&T don’t care"]


def test_an_envelope_is_read_no_further_than_the_limit():
    assert len(RecordReader()({"items": [{"items": ["a"] * 100}] * 100}, most=150)) == 150


def test_every_export_can_be_published(server):
    for case in CASES:
        # The cases reuse one another's ids.
        arguments = ["publish", str(EXPORTS / case["file"]), "--id-field", "none", "--url", server.url]
        done = CliRunner().invoke(command, arguments)
        assert done.stderr.startswith(f"{len(case['posts'])} published") and "refused" not in done.stderr, case["file"]
        stored = server.get("/v1/posts", limit=1000)["items"]
        for post in case["posts"]:
            times = [one["created_at"] for one in stored if one["text"] == post["text"]]
            assert times and post["created_at"] in (None, *times), case["file"]
