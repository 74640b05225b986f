"""The real Chinese model, with no corpus. None of these texts is among the built-in examples."""

import numpy as np
import pytest

from cueword.evaluation.appropriateness.scorer import pretrained

POSTS = ["我的自行车昨天被人偷了", "周末打算带孩子去动物园", "你觉得学钢琴难不难"]
PERSON = ["报警了吗？去查查小区的监控", "记得早点去，熊猫上午最活跃", "入门不难，每天坚持练琴才难"]
NON_ANSWERS = {
    "echo": POSTS,
    "half an echo": [post[: len(post) // 2] for post in POSTS],
    "echo and a laugh": [f"{post}哈哈" for post in POSTS],
    "scrambled": ["监控吗的去？报警小区了查查", "最去上午，记得活跃熊猫早点", "才每天难，练琴入门坚持不难"],
    "stutter": ["报警报警报警了吗了吗", "记得早点去早点去早点去", "入门不难不难，入门不难"],
    "another post's": [*PERSON[1:], PERSON[0]],
    "on topic, and no answer": ["自行车真好吃", "动物园的孩子吗", "钢琴也学我了"],
    "broken off": ["报警了吗？去查查小区的", "记得早点去，熊猫", "入门不难，每天"],
    "laughter": ["哈" * 6] * 3,
    "generic": ["我也不太知道啊", "这个真的很不错啊", "好的好的"],
}


@pytest.fixture(scope="module")
def scorer():
    return pretrained("zh")


@pytest.mark.parametrize("kind", NON_ANSWERS)
def test_a_person_beats_each_kind_of_non_answer(scorer, kind):
    person, other = scorer.score([[]] * 6, POSTS * 2, PERSON + NON_ANSWERS[kind]).reshape(2, 3)
    assert (person > other).all() and (kind == "broken off" or person.mean() > 2 * other.mean())


def test_in_int8_too_a_score_does_not_depend_on_what_else_is_scored(scorer):
    alone = [scorer.score([[]], [post], [reply])[0] for post, reply in zip(POSTS, PERSON, strict=True)]
    assert scorer.description.precision == "int8"
    np.testing.assert_allclose(scorer.score([[]] * 6, POSTS * 2, PERSON + POSTS)[:3], alone, atol=1e-6)


def test_earlier_turns_count(scorer):
    contexts = [["我明天要去考驾照"], ["我明天要去医院拔牙"]]
    scores = scorer.score(contexts * 2, ["有点紧张"] * 4, ["倒车的时候慢一点就能过"] * 2 + ["打了麻药就不疼了"] * 2)
    assert scores[0] > scores[1] and scores[3] > scores[2]


def test_spacing_and_a_last_full_stop_change_nothing(scorer):
    forms = ["报警了吗？去查查监控", "报警 了 吗 ？ 去 查查 监控 。", "报 警 了 吗 ? 去 查 查 监 控"]
    assert np.ptp(scorer.score([[]] * 3, POSTS[:1] * 3, forms)) == 0
