import csv
import json
import stat
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from moodwire.files.writing import ResultFile

PROBABILITIES = {"negative": 0.1, "neutral": 0.2, "positive": 0.7}
RESULT = {"id": "1", "label": "positive", "score": 0.6, "probabilities": PROBABILITIES, "model": "m", "lang": "en"}


def write(path, rows, *, result=RESULT, terms=(), source=None):
    with ResultFile(path, terms) as file:
        for line, row in enumerate(rows, 1):
            file.add_row(row, line)
        file.add_results([result] * len(rows))
        file.write(source)
    return path


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_the_users_columns_come_first(tmp_path):
    first, second = csv_rows(write(tmp_path / "a.csv", [{"text": "a"}, {"text": "b", "late": [1]}]))
    assert list(first)[:4] == ["text", "late", "label", "score"]
    assert second["late"] == "[1]"


def test_a_clash_gives_our_columns_a_prefix(tmp_path):
    (row,) = csv_rows(write(tmp_path / "a.csv", [{"Label": "mine"}]))
    assert (row["Label"], row["moodwire_label"], row["moodwire_score"]) == ("mine", "positive", "0.6")


def test_a_lang_column_does_not_rename_the_label(tmp_path):
    (row,) = csv_rows(write(tmp_path / "a.csv", [{"lang": "en-GB"}]))
    assert (row["lang"], row["label"], row["moodwire_lang"]) == ("en-GB", "positive", "en")


def test_each_watch_term_has_its_own_columns(tmp_path):
    result = {**RESULT, "targets": [{"topic": "tea", "label": "negative", "score": -0.5}]}
    (row,) = csv_rows(write(tmp_path / "a.csv", [{"text": "a"}], result=result, terms=["coffee", "tea"]))
    assert list(row.items())[-4:] == [
        ("coffee_label", ""),
        ("coffee_score", ""),
        ("tea_label", "negative"),
        ("tea_score", "-0.5"),
    ]


def test_no_text_in_csv_runs_as_a_formula(tmp_path):
    (row,) = csv_rows(write(tmp_path / "a.csv", [{"a": "=1+1", "b": "@ann", "c": "-5", "d": b"=1"}]))
    assert [row[name] for name in "abcd"] == ["'=1+1", "'@ann", "-5", "'=1"]


def test_xlsx_keeps_text_as_text_and_long_ids_whole(tmp_path):
    own = {"text": "=1+1", "id": 1900000000000000101, "n": 5, "at": datetime(2026, 3, 4, 10, 15), "odd": "<r>&</r>"}
    _, cells = openpyxl.load_workbook(write(tmp_path / "a.xlsx", [own])).active.iter_rows()
    assert [(cell.value, cell.data_type) for cell in cells[:4]] == [
        ("=1+1", "s"),
        ("1900000000000000101", "s"),
        (5, "n"),
        (own["at"], "d"),
    ]


@pytest.mark.parametrize(
    "values",
    [
        [1, None], [1.5, 2], [2**63, 1], [True, False], [date(2026, 3, 4)], [datetime(2026, 3, 4, 10, 15)],
        [datetime(2026, 3, 4, tzinfo=UTC)], [Decimal("1.50")], [["a"], []], [b"\xff"],
    ],
    ids=str,
)  # fmt: skip
def test_parquet_keeps_a_columns_type(tmp_path, values):
    path = write(tmp_path / "a.parquet", [{"own": value} for value in values])
    assert pyarrow.parquet.read_table(path)["own"].to_pylist() == values


@pytest.mark.parametrize("values", [[2**70, 1], [2**60 + 1, 0.5], [-1, 2**63], [1, "a"], [True, 2]], ids=str)
def test_numbers_that_no_parquet_type_holds_become_text(tmp_path, values):
    path = write(tmp_path / "a.parquet", [{"own": value} for value in values])
    assert pyarrow.parquet.read_table(path)["own"].to_pylist() == list(map(str, values))


def test_json_lines_keep_a_huge_number(tmp_path):
    assert json.loads(write(tmp_path / "a.jsonl", [{"n": 2**70}]).read_text())["n"] == 2**70


def test_parquet_to_parquet_keeps_the_very_columns(tmp_path):
    count = 2_500
    original = pyarrow.table(
        {
            "small": pyarrow.array([n % 100 for n in range(count)], pyarrow.int8()),
            "at": pyarrow.array(range(count), pyarrow.timestamp("ns", "Europe/Paris")),
            "user": [{"name": "ann", "tags": [n]} for n in range(count)],
            "shop": pyarrow.array(["a"] * count).dictionary_encode(),
        }
    )
    pyarrow.parquet.write_table(original, tmp_path / "in.parquet")
    rows = [dict.fromkeys(original.column_names)] * count
    written = pyarrow.parquet.read_table(write(tmp_path / "out.parquet", rows, source=tmp_path / "in.parquet"))
    assert written.select(original.column_names).equals(pyarrow.parquet.read_table(tmp_path / "in.parquet"))


@pytest.mark.parametrize("permissions", [0o600, 0o664])
def test_a_file_gets_the_permissions_of_the_one_it_replaces(tmp_path, permissions):
    (tmp_path / "a.csv").touch()
    (tmp_path / "a.csv").chmod(permissions)
    assert mode(write(tmp_path / "a.csv", [{"text": "a"}])) == permissions


def test_a_new_file_is_no_looser_than_its_folder(tmp_path):
    tmp_path.chmod(0o711)
    assert mode(write(tmp_path / "a.csv", [{"text": "a"}])) == 0o600


def test_waiting_rows_have_no_name_on_disk(tmp_path):
    with ResultFile(tmp_path / "a.csv") as file:
        file.add_row({"text": "a"})
        assert list(tmp_path.iterdir()) == []
