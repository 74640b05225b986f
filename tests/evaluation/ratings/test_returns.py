from pathlib import Path

import pyarrow as pa
import pytest
from openpyxl import Workbook

from cueword.contracts.ratings import check_ratings
from cueword.contracts.suite import ContractError
from cueword.core.errors import CuewordError
from cueword.core.files import write_json
from cueword.evaluation.ratings import returns as reasons
from cueword.evaluation.ratings.answers import score
from cueword.evaluation.ratings.faults import describe
from cueword.evaluation.ratings.handout import new_items, write_round
from cueword.evaluation.ratings.keys import read_keys
from cueword.evaluation.ratings.reading import sheet_files
from cueword.evaluation.ratings.returns import read_returns
from cueword.evaluation.ratings.settings import RatingSettings
from tests.evaluation.ratings.raters import fill, held_out, rows_of, save_csv

ANSWERS = {'他说"好", 走吧;': ("是", "部分"), "=1+1": ("no", "no"), "哈哈😀": ("yes", "否"), "1/2": ("partly", "yes")}
EXPECTED = dict(zip(ANSWERS, [(1, 0.5), (0, 0), (1, 0), (0.5, 1)], strict=True))
CSV = Path("sheets/back.csv")


@pytest.fixture
def rows(tmp_path, monkeypatch):
    """A filled sheet's heading and rows. The blank one stays in the folder."""
    monkeypatch.chdir(tmp_path)
    items = new_items(
        held_out(["今天下雨了"]), {text: [text] for text in ANSWERS}, {}, RatingSettings(raters=("a",)), 1
    )
    write_round(items, Path("sheets"), Path("keys/key-1.json"))
    fill("sheets/a-1.xlsx", lambda _, response: ANSWERS[response.strip()], "filled.xlsx")
    return rows_of("filled.xlsx")


def returned():
    return read_returns(sheet_files(Path("sheets")), read_keys(Path("keys")))


def read():
    found = returned()
    ratings = {row["response"]: (row["sensibleness"], row["specificity"]) for row in found.table().to_pylist()}
    assert len(ratings) == len(found.table())
    return ratings, list(map(describe, found.faults()))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_csv_as_spreadsheets_save_it(rows, encoding, delimiter):
    save_csv(CSV, rows, encoding, delimiter)
    assert read() == (EXPECTED, [])


def test_a_rearranged_workbook_beside_its_copies_and_lock_files(rows):
    book = Workbook()
    tab = book.create_sheet("mine")
    for row in [["My ratings"], [], [" Specific", "ＳＥＮＳＩＢＬＥ", "response", "post", "Item "]]:
        tab.append(row)
    for code, post, response, *_ in sorted(rows[1:]):
        tab.append([*EXPECTED[response.strip()][::-1], "2 January", post, f" {code.upper()}"])
    tab.row_dimensions[5].hidden = True
    book.save("sheets/renamed.xlsx")
    assert read() == (EXPECTED, [])
    save_csv(CSV, rows + rows)
    Path("filled.xlsx").replace("sheets/a-1.xlsx")
    for name in ("~$a-1.xlsx", ".~lock.a-1.xlsx#", "Thumbs.db", "a-1.xlsx.dvc"):
        Path("sheets", name).write_bytes(b"\x00\xff")
    assert read() == (EXPECTED, [])


def test_spellings():
    spellings = {
        1: ["Yes ", "ＹＥＳ", "１", "1.0", "是。", "TRUE", "'1", "\u3000y\u200b"],
        0.5: ["0,5", ".5", "０．５", "0。5", "Partly", "部分"],
        0: ["0", "0.00", "No.", "否", "不合理"],
        None: ["", "2", "-1", "0.7", "nan", "yes/no", "?", "2027-01-02 00:00:00"],
    }
    assert {value: [cell for cell in cells if score(cell) == value] for value, cells in spellings.items()} == spellings


def test_unrated_invalid_unknown_and_deleted_rows_are_named_and_the_rest_counts(rows):
    rows[1][3], rows[1][4], rows[2][4] = "maybe", "", " "
    save_csv(CSV, [*rows[:4], [], ["v1-typo", "", "", "yes", "yes"]])
    ratings, faults = read()
    assert list(ratings) == [rows[3][2].strip()]
    assert faults == [
        f"{CSV}, A6: {reasons.UNKNOWN}",
        f"{CSV}, D2: {reasons.INVALID}",
        f"{CSV}, E2:E3: unrated",
        "a-1.xlsx: 1 of its 4 rows have not come back",
    ]


def test_a_later_copy_fills_gaps_and_a_contradiction_counts_for_nothing(rows):
    save_csv(Path("sheets/early.csv"), [rows[0], [*rows[1][:3], "?", ""], [*rows[2][:3], "yes", "yes"]])
    rows[2][3:] = "yes", "no"
    save_csv(CSV, rows)
    ratings, faults = read()
    assert EXPECTED.keys() - ratings.keys() == {rows[2][2].strip()}
    assert faults == [f"sheets/{name}.csv, E3: {reasons.DISPUTED}" for name in ("back", "early")]


@pytest.mark.parametrize("answers", ["1123", "1145"])
def test_one_is_not_read_as_yes_on_a_scale_that_starts_there(rows, answers):
    save_csv(CSV, [rows[0], *([*row[:3], n, n] for row, n in zip(rows[1:], answers, strict=True))])
    assert read() == ({}, [f"{CSV}, D2:D5, E2:E5: {reasons.OTHER_SCALE}"])


def test_rows_torn_by_sorting_some_columns_do_not_count(rows):
    rows[1][0], rows[2][0] = rows[2][0], rows[1][0]
    save_csv(CSV, rows)
    ratings, faults = read()
    assert len(ratings) == 2 and faults[0] == f"{CSV}, A2:A3: {reasons.DISPLACED}"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.xlsx", b"PK\x03\x04cut short", "cannot be read"),
        ("b.xls", b"\xd0\xcf\x11\xe0\x81\x00\x8d\xff", "cannot be read"),
        ("b.csv", b"Rating guide,", "no row has the headings"),
        ("b.csv", b"item,sensible,specific\nv2-0123456789ab,yes,no", "format version 2"),
        ("b.csv", b"item,sensible,specific\nv1-0123456789ab,yes,no", "no key has its items"),
        ("b.csv", b"item,sensible,specific,sensible\n", "two columns are headed sensible"),
    ],
)
def test_a_file_that_cannot_be_counted_is_refused_by_name(rows, name, content, message):
    Path("sheets", name).write_bytes(content)
    with pytest.raises(CuewordError, match=f"{name}.*{message}"):
        read()


@pytest.mark.parametrize(("key", "message"), [({"format_version": 3}, "format version 3"), ([], "damaged")])
def test_a_newer_or_damaged_key_is_refused(rows, key, message):
    write_json(Path("keys/key-2.json"), key)
    with pytest.raises(CuewordError, match=message):
        read()


def test_the_contract_refuses_a_double_count_and_a_rating_off_the_scale(rows):
    save_csv(CSV, rows)
    table = returned().table()
    assert check_ratings(table)[0]["rows"] == 4
    with pytest.raises(ContractError, match="counts twice"):
        check_ratings(pa.concat_tables([table, table.slice(0, 1)]))
    with pytest.raises(ContractError, match=r"0, 0\.5 or 1"):
        check_ratings(table.set_column(5, "specificity", [[0, 0, 2.0, 1]]))
