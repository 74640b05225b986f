from dataclasses import replace
from zipfile import ZipFile

import pytest
from openpyxl import load_workbook

from cueword.core.errors import CuewordError
from cueword.core.settings import validate
from cueword.evaluation.ratings.handout import new_items, next_round, write_round
from cueword.evaluation.ratings.keys import read_keys
from cueword.evaluation.ratings.settings import RatingSettings
from tests.evaluation.ratings.raters import held_out, rows_of

POSTS = [f"帖子{number}" for number in range(40)]
SAID = {"dull_system": ["不知道"] * 40, "keen_system": [f"回复{n}" if n % 2 else "不知道" for n in range(40)]}
SETTINGS = RatingSettings(raters=("a", "乙"), posts=20)


def test_raters_get_the_same_pairs_once_each_blind_and_in_their_own_order(tmp_path):
    write_round(new_items(held_out(POSTS), SAID, {}, SETTINGS, 1), tmp_path / "sheets", tmp_path / "keys/key-1.json")
    first, second = ([tuple(row[1:3]) for row in rows_of(tmp_path / f"sheets/{name}-1.xlsx")[1:]] for name in "a乙")
    posts = {post for post, _ in first}
    expected = {(post, said[POSTS.index(post)]) for post in posts for said in SAID.values()}
    assert len(posts) == 20 and sorted(first) == sorted(second) == sorted(expected) and first != second
    with ZipFile(tmp_path / "sheets/a-1.xlsx") as book:
        assert not any(b"_system" in book.read(part) for part in book.namelist())
    for item in read_keys(tmp_path / "keys").values():
        assert item.systems == [name for name in SAID if SAID[name][POSTS.index(item.post)] == item.response]


def test_the_sample_follows_the_seed_and_not_the_order_and_grows_by_adding():
    def sample(posts=POSTS, **changes):
        return {posts[place] for place in replace(SETTINGS, **changes).sample(held_out(posts))}

    assert sample(POSTS[::-1]) == sample() != sample(seed=2)
    assert sample() < {POSTS[place] for place in replace(SETTINGS, posts=30).sample(held_out(POSTS))}


def test_text_stays_text_beside_drop_downs_and_the_guide(tmp_path):
    texts = {"=1+1": " =1+1", "@A1": " @A1", "#N/A": " #N/A", "a\x00\x1b\uffff": r"a\x00\x1b\uffff", "007": "007"}
    texts |= {"": "(empty 空)", "好😀": "好😀"}
    said = {text: [text] for text in texts}
    write_round(new_items(held_out(["-2"]), said, {}, SETTINGS, 1), tmp_path, tmp_path / "key-1.json")
    rows, guide = load_workbook(tmp_path / "a-1.xlsx").worksheets
    assert {cell.value for cell in rows["C"][1:]} == set(texts.values())
    assert {cell.data_type for column in "ABC" for cell in rows[column]} == {"s"}
    (choices,) = rows.data_validations.dataValidation
    assert (choices.formula1, str(choices.sqref)) == ('"yes,partly,no"', "D2:E8")
    assert any("make sense" in cell.value for cell in guide["A"])


def test_a_row_is_tall_enough_for_its_text(tmp_path):
    write_round(new_items(held_out(["长" * 100]), {"one": ["好"]}, {}, SETTINGS, 1), tmp_path, tmp_path / "key-1.json")
    rows = load_workbook(tmp_path / "a-1.xlsx").active
    assert rows.row_dimensions[2].height >= 15 * 200 / rows.column_dimensions["B"].width


def test_a_round_is_numbered_past_sheets_without_keys_and_pointers_without_files(tmp_path):
    assert next_round(tmp_path) == 1
    for name, expected in [("a-2.XLSX", 3), ("key-7.json.dvc", 8)]:
        (tmp_path / name).touch()
        assert next_round(tmp_path) == expected


@pytest.mark.parametrize("raters", [[], ["../a"], ["a", "A"], [".a"]])
def test_names_that_cannot_be_distinct_files_are_refused(raters):
    with pytest.raises(CuewordError, match="raters"):
        validate({"raters": raters}, RatingSettings, "ratings")


def test_the_rated_beam_is_the_widest_or_one_that_is_decoded():
    assert (SETTINGS.rated_beam([10, 5]), replace(SETTINGS, beam=5).rated_beam([10, 5])) == (10, 5)
    with pytest.raises(CuewordError, match=r"ratings\.beam"):
        replace(SETTINGS, beam=3).rated_beam([10, 5])
