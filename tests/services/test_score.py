"""`moodwire score` on exports, and what it writes."""

import csv
import subprocess
import time

import pyarrow
import pyarrow.parquet

from tests.launchers import MOODWIRE, clean_environment
from tests.library.test_exports import EXPORTS
from tests.support import json_lines, run, write_lines


def test_the_summary_says_which_column_served_for_what():
    done = run("score", EXPORTS / "sentiment140-headerless.csv")
    assert [result["label"] for result in json_lines(done.stdout)] == ["positive", "negative"]
    assert "text from 'column 6', id from 'column 2', time from 'column 3'" in done.stderr


def test_a_repaired_text_is_written_beside_the_users_own(tmp_path):
    run("score", EXPORTS / "mojibake-cp1252.csv", "--watch", "lid", "--output", tmp_path / "out.csv")
    _, row = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (row["tweet"], row["repaired_text"]) == ("I donâ€™t like the lid ðŸ˜¡", "I don’t like the lid 😡")
    assert row["lid_label"] == "negative"


def test_a_common_handle_that_a_watch_term_misses_is_named():
    lines = ["Southwest was great", *["@SouthwestAir lost my bag"] * 6]
    done = run("score", "-", "--watch", "Southwest", stdin="\n".join(lines))
    assert "misses @SouthwestAir in 6; to count those, give --watch 'Southwest=@SouthwestAir'" in done.stderr


def test_parquet_to_parquet_keeps_its_types(tmp_path):
    table = pyarrow.table({"text": ["I love it", None], "stars": pyarrow.array([5, 1], pyarrow.int8())})
    pyarrow.parquet.write_table(table, tmp_path / "in.parquet")
    run("score", tmp_path / "in.parquet", "--output", tmp_path / "out.parquet")
    written = pyarrow.parquet.read_table(tmp_path / "out.parquet")
    assert written.select(["text", "stars"]).equals(table)
    assert written["label"].to_pylist() == ["positive", None]


def test_sigterm_while_writing_leaves_no_copy_of_the_rows(tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"text": "I love it", **dict.fromkeys(map(str, range(300)), 1)}] * 1_000)
    with subprocess.Popen(
        [MOODWIRE, "score", path, "--output", tmp_path / "out.xlsx"], env=clean_environment(None)
    ) as child:
        while child.poll() is None and not any(tmp_path.glob(".moodwire-*/*")):
            time.sleep(0.01)
        child.terminate()
    assert (child.returncode, list(tmp_path.iterdir())) == (143, [path])
