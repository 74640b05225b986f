"""The controls and the check of metrics against them, on texts small enough to score by eye."""

import random
from collections import Counter

import pytest
from sacrebleu import corpus_bleu

from cueword.core.tables import read_table
from cueword.evaluation import controls
from cueword.evaluation.controls import KINDS
from cueword.evaluation.metric import Metric
from cueword.evaluation.metrics.bleu import Bleu
from cueword.evaluation.metrics.diversity import Distinct2
from cueword.evaluation.reports import Description, set_aside
from cueword.evaluation.runs import Run
from cueword.evaluation.scores import from_text, to_text
from cueword.workspace.metrics import open_store
from tests.evaluation import synthetic
from tests.evaluation.dialogues import TRAINING, Overlap, Sense, dialogues, evaluation_of, outcome_of


class Spy(Metric):
    name, description, better = "spy", "", "higher"

    def __init__(self):
        self.seen = []

    def score(self, example):
        self.seen.append(example)
        return len(example.references)


def made(folder, test, training=()):
    return controls.Controls(evaluation_of(folder, test), training).responses


def test_each_control_is_what_it_says(tmp_path):
    found = made(tmp_path, test := dialogues(30), TRAINING)
    assert found["echo"] == test.posts and set(found["commonest"]) == {"me too"}
    assert set(found["random"]) <= set(TRAINING) and len(set(found["random"])) > 10
    for reply, scrambled, references in zip(found["human"], found["scrambled"], test.references, strict=True):
        assert reply in references and scrambled != reply and sorted(scrambled.split()) == sorted(reply.split())
    places = {references.index(reply) for reply, references in zip(found["human"], test.references, strict=True)}
    assert places == {0, 1, 2}


def test_chinese_is_scrambled_by_word_and_two_words_always_swap(tmp_path):
    test = dialogues(2)
    test.references[:] = [["带伞，iPhone"], ["好的"]]
    first, second = made(tmp_path, test)["scrambled"]
    assert (
        second == "的好" and "iPhone" in first and first != "带伞，iPhone" and Counter(first) == Counter("带伞，iPhone")
    )


def test_without_training_text_other_posts_replies_serve_in_any_order(tmp_path):
    found = made(tmp_path, test := dialogues(30))
    everything = {text for references in test.references for text in references}
    assert all(text in everything - set(own) for text, own in zip(found["random"], test.references, strict=True))
    for column in (test.ids, test.posts, test.references, *test.references):
        column.reverse()
    assert made(tmp_path, test) == {kind: responses[::-1] for kind, responses in found.items()}


def test_extra_training_pairs_change_no_control(tmp_path, monkeypatch):
    def responses(extra):
        rows = [{"post_id": "0", "post": "a", "response": text, "extra": False} for text in TRAINING]
        synthetic.write(path, rows + [{"post_id": "1", "post": "b", "response": "spam", "extra": True}] * extra)
        return open_store(evaluation_of(tmp_path, dialogues(30)), []).controls.responses

    path = tmp_path / "pairs/train.parquet"
    assert responses(0) == responses(500) == made(tmp_path, dialogues(30), TRAINING) and len(read_table(path)) > 500


def test_the_person_never_meets_their_own_reply_and_the_controls_meet_the_same_references(tmp_path):
    test = dialogues(40, several=25)
    test.references[0][:] = ["See you", "see you!", "SEE YOU"]  # one reply, however it is spelt
    outcome = outcome_of(tmp_path, test, {"mine": ["hello"] * 40}, [spy := Spy()])
    found = made(tmp_path, test, TRAINING)
    whole = dict(zip(test.posts, test.references, strict=True))
    for row, post in enumerate(test.posts):
        seen = [each for each in spy.seen if each.post == post]
        beside = [each.response for each in seen if each.references == whole[post]]
        assert beside == ["hello", *(found[kind][row] for kind in ("echo", "commonest", "random"))]
        others = [text for text in whole[post] if text != found["human"][row]]
        expected = [(found[kind][row], others) for kind in KINDS] if 0 < row < 25 else []
        assert [(each.response, each.references) for each in seen[len(beside) :]] == expected
    check = outcome.tests["controls"]["checks"]["spy"]
    assert check["posts"] == 24 and {each["value"] for each in check["scores"].values()} == {2}
    assert outcome.values["mine"]["no_beam"] == outcome.values["echo"]["no_beam"] == {"spy": (25 * 3 + 15) / 40}
    assert outcome.tables[Run("human")]["spy"].value_counts().to_dict() == {2: 24}


def test_the_persons_bleu_is_sacrebleus_on_the_other_references(tmp_path):
    outcome = outcome_of(tmp_path, test := dialogues(40, several=25), {"mine": test.posts}, [Bleu()])
    replies = made(tmp_path, test)["human"][:25]
    others = [[text for text in test.references[row] if text != reply] for row, reply in enumerate(replies)]
    expected = corpus_bleu(replies, list(zip(*others, strict=True)), tokenize="zh").score / 100
    assert outcome.values["human"]["no_beam"]["bleu"] == pytest.approx(expected, rel=1e-5)
    assert from_text(to_text(outcome.tables[Run("human")]))["bleu.length"].count() == 25


def test_a_metric_fails_by_the_controls_that_it_does_not_put_below_the_person(tmp_path):
    class Flaws(Sense):
        name, better = "flaws", "lower"

        def score(self, example):
            return 1 - super().score(example)

    class Backwards(Flaws):
        name, better = "backwards", "higher"

    metrics = [Sense(), Flaws(), Backwards(), Overlap(), Distinct2()]
    outcome = outcome_of(tmp_path, test := dialogues(30), {"mine": test.posts}, metrics)
    assert {name: (each.standing, each.fails) for name, each in outcome.described.items()} == {
        "sense": ("passed", ()),
        "flaws": ("passed", ()),
        "backwards": ("failed", KINDS[1:]),
        "overlap": ("failed", ("echo", "scrambled")),
        "distinct_2": ("exempt", ()),
    }
    assert outcome.controls == list(KINDS) and list(outcome.tests["scores"]) == ["mine"]


@pytest.mark.parametrize(("several", "standing"), [(0, "unchecked"), (3, "unchecked"), (20, "failed")])
def test_a_metric_of_references_is_checked_only_where_enough_posts_have_several(tmp_path, several, standing):
    outcome = outcome_of(tmp_path, test := dialogues(30, several), {"mine": test.posts}, [Sense(), Overlap()])
    assert (outcome.described["sense"].standing, outcome.described["overlap"].standing) == ("passed", standing)
    has = {name: "overlap" in outcome.values[name]["no_beam"] for name in KINDS}
    assert has == dict.fromkeys(KINDS, True) | dict.fromkeys(["human", "scrambled"], several > 0)


def test_a_metric_that_is_noise_fails_though_the_person_may_lead_by_luck(tmp_path):
    class Noise(Sense):
        def __init__(self, seed):
            self.name, self.random = f"noise{seed}", random.Random(seed)

        def score(self, example):
            return self.random.random()

    outcome = outcome_of(tmp_path, test := dialogues(100), {"mine": test.posts}, list(map(Noise, range(40))))
    checks = outcome.tests["controls"]["checks"].values()
    leads = sum(all(test.get("delta", 1) > 0 for test in check["scores"].values()) for check in checks)
    assert leads > 4 and Counter(each.standing for each in outcome.described.values())["failed"] >= 38


def test_a_system_keeps_the_name_of_a_control(tmp_path, capsys):
    test = dialogues(30)
    systems = {"Human": test.posts, "random": test.posts, "control_random": test.posts}
    outcome = outcome_of(tmp_path, test, systems, [Sense()])
    assert outcome.controls == ["control_human", "echo", "commonest", "control_control_random", "scrambled"]
    assert [outcome.values[name]["no_beam"]["sense"] for name in ("Human", "control_human")] == [0, 1]
    assert "the control of that name is called control_human" in capsys.readouterr().err


def test_posts_without_references_and_a_single_post(tmp_path):
    test = dialogues(5)
    test.references[:] = [[]] * 5
    outcome = outcome_of(tmp_path, test, {"mine": test.posts}, [Sense()], training=())
    assert outcome.controls == ["echo"] and outcome.described["sense"].standing == "unchecked"
    outcome = outcome_of(tmp_path, dialogues(1, 0), {"mine": ["hi"]}, [Sense(), Bleu()], training=())
    assert {each.standing for each in outcome.described.values()} == {"unchecked"}


def test_only_a_sample_of_many_posts_is_scored_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(controls, "MOST_POSTS_APART", 7)
    outcome = outcome_of(tmp_path, test := dialogues(30), {"mine": test.posts}, [Overlap(), Sense()])
    assert [check["posts"] for check in outcome.tests["controls"]["checks"].values()] == [7, 30]


def test_what_failed_decides_nothing_and_what_is_unchecked_yields_to_what_passed():
    standings = ("passed", "failed", "unchecked", "exempt")
    now = {
        name: Description("higher", "mean", standing=name, fails=("echo",) * (name == "failed")) for name in standings
    }
    assert list(set_aside(standings, now)) == ["failed", "unchecked"] and "echo" in set_aside(standings, now)["failed"]
    assert list(set_aside(standings[1:], now)) == ["failed"]
    assert list(set_aside(standings, now, {"passed": now["failed"]})) == ["passed", "failed"]
