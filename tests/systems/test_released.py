"""Bundles that version 0.1 wrote, alone and as a workspace's kept weights."""

import shutil
from pathlib import Path

import pytest

import cueword
from cueword.core.errors import CuewordError
from cueword.core.files import read_json, remove
from cueword.core.tables import read_table
from cueword.corpus.held_out import read_held_out
from tests.systems.plugins import add_system
from tests.tiny_project import ROOT

RELEASED = ROOT / "tests/released/0.1"
ANSWERS = read_json(RELEASED / "responses.json")


def assert_answers_as_released(folder, name):
    responses = cueword.load(folder).respond([each["post"] for each in ANSWERS[name]])
    assert [each.response for each in responses] == [each["response"] for each in ANSWERS[name]]
    assert [each.score for each in responses] == pytest.approx([each["score"] for each in ANSWERS[name]], abs=1e-4)


def keep(name, stages=("bundle",), **search):
    shutil.copytree(RELEASED / "bundles" / name, f"data/bundles/{name}")
    for unused in ("weights", "ids", "subwords"):
        remove(Path("data", unused))
    return add_system("kept", stages=stages, bundle=name, **search)


@pytest.mark.parametrize("name", ANSWERS)
def test_it_answers_as_it_did_and_so_does_a_system_that_keeps_it(project, name):
    assert_answers_as_released(RELEASED / "bundles" / name, name)
    search = read_json(RELEASED / "bundles" / name / "bundle.json")["search"]
    del search["mmi_weight"]
    assert_answers_as_released(keep(name, **search), name)


def test_kept_weights_are_decoded_and_measured_by_their_own_vocabulary_with_todays_search(project):
    keep("cwdsv_base", ("bundle", "decode"), banned_words=["骆"])
    old, held_out = cueword.load(RELEASED / "bundles/cwdsv_base"), read_held_out(Path("data/pairs"), "test")
    table = read_table(Path("data/responses/kept/beam3.parquet")).to_pydict()
    assert table["response"] == [*map(str, old.respond(held_out.posts, banned_words=["骆"]))]
    assert table["idf"] == pytest.approx([sum(old.vocabulary.idf[ids]) for ids in table["ids"]])

    kept, trained = (read_json(Path(f"data/responses/{name}/measures.json")) for name in ("kept", "cwdsv_base"))
    assert kept["vocabulary_size"] == 47 and kept["vocabulary"] != trained["vocabulary"]
    assert trained["vocabulary"] == read_json(Path("data/responses/s2sa/measures.json"))["vocabulary"]
    lengths = [sum(len(old.tokenizer(text)) + 1 for text in texts) for texts in held_out.references]
    assert kept["likelihood"]["tokens"] == lengths


def test_kept_weights_can_be_given_an_opening_discount(project):
    system = cueword.load(keep("cwdsv_base", opening_discount=2))
    assert system.likely_cues(["我在山买茶"]) != cueword.load(RELEASED / "bundles/cwdsv_base").likely_cues(
        ["我在山买茶"]
    )


def test_kept_weights_cannot_be_given_a_reranker_that_they_lack(project):
    with pytest.raises(CuewordError, match="has no reverse model"):
        keep("s2sa", reranker="s2sa_reverse")
