"""Which ratings count for which response."""

from pathlib import Path

import pytest
from openpyxl import load_workbook

from cueword.core.files import read_json, write_json
from cueword.core.tables import write_table
from cueword.evaluation.ratings.coverage import rate
from cueword.evaluation.ratings.handout import new_items, write_round
from cueword.evaluation.ratings.keys import read_keys
from cueword.evaluation.ratings.returns import read_returns
from cueword.evaluation.ratings.settings import RatingSettings
from cueword.evaluation.runs import Evaluation, Run
from tests.evaluation.ratings.raters import fill, held_out

SETTINGS = RatingSettings(raters=("a",), posts=10)
SHEET, KEY = Path("a-1.xlsx"), Path("key-1.json")
TWO_CONTEXTS = held_out(["真的吗", "真的吗"], [["我中奖了", "=哇"], ["明天考试"]])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_json(Path("params.yaml"), {"ratings": {"raters": ["a"], "posts": 10}})
    Path("rated").mkdir()


def hand_out(test, response):
    write_round(new_items(test, {"s": [response] * len(test.posts)}, {}, SETTINGS, 1), Path(), KEY)


def rated(test, **said):
    write_table(Path("rated/ratings.parquet"), read_returns([SHEET], read_keys(Path())).table())
    outputs = {Run(system, "beam5"): {"response": responses} for system, responses in said.items()}
    return rate(Evaluation(Path(), "test", test, outputs, {system: {} for system in said}))


def sensible(found):
    return [[row["sensibleness"] for row in rows] for rows in found.ratings[Run("s", "beam5")]]


def test_only_the_sample_counts_and_a_system_needs_enough_of_it_rated():
    test = held_out(list("abcdefghijklmnop"))
    hand_out(test, "old")
    fill(SHEET, lambda *_: ("yes", "no"))
    sample = SETTINGS.sample(test)
    said = {f"new{n}": ["new" if place in sample[:n] else "old" for place in range(16)] for n in (1, 2)}
    found = rated(test, **said)
    assert [system["rated"] for system in found.coverage["systems"].values()] == [9, 8]
    assert list(found.ratings) == [Run("new1", "beam5")]


def test_a_sheet_shows_the_context_and_a_rating_belongs_to_it():
    hand_out(TWO_CONTEXTS, "恭喜")
    book = load_workbook(SHEET)
    heading, *rows = book.active.rows
    assert [cell.value for cell in heading[:6]] == ["item", "context", "post", "response", "sensible", "specific"]
    assert {row[1].value for row in rows} == {"我中奖了\n =哇", "明天考试"}
    assert str(book.active.data_validations.dataValidation[0].sqref) == "E2:F3"
    for row in rows:
        row[4].value = row[5].value = "no" if row[1].value == "明天考试" else "yes"
    book.save(SHEET)
    assert sensible(rated(TWO_CONTEXTS, s=["恭喜"] * 2)) == [[1], [0]]
    assert not rated(held_out(["真的吗"]), s=["恭喜"]).ratings


def test_a_sheet_from_before_contexts_were_read_still_counts_and_is_not_repeated():
    hand_out(held_out(["真的吗"]), "恭喜")
    fill(SHEET, lambda *_: ("yes", "no"))
    said = {"s": ["恭喜"] * 2}
    assert not rated(TWO_CONTEXTS, **said).ratings  # today's key says that there was no context
    items = [{name: item[name] for name in item if name != "context"} for item in read_json(KEY)["items"]]
    write_json(KEY, {"format_version": 1, "items": items})
    assert sensible(rated(TWO_CONTEXTS, **said)) == [[1], [1]]
    assert new_items(TWO_CONTEXTS, said, read_keys(Path()), SETTINGS, 2) == []
