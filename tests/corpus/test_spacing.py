import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cueword.corpus.spacing import is_spaced, normalise_spacing

seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我 买 了 iPad Air 2 ， 很 轻", "我买了iPad Air 2，很轻"),
        ("\t早\u3000安\n", "早安"),
        ("去 café au lait 店", "去café au lait店"),
        ("Well ,  that's\u00a0all .", "Well , that's all ."),
        ("오늘 날씨 좋다", "오늘 날씨 좋다"),
    ],
)
def test_a_spaced_source_keeps_spaces_only_where_they_carry_meaning(text, expected):
    assert normalise_spacing(text, spaced=True) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("今天好累  不想上班\u3000想回家\n睡觉", "今天好累 不想上班 想回家 睡觉"),
        ("Is 饺子 good? Yes, it is.", "Is 饺子 good? Yes, it is."),
        ("嗯 好 走吧", "嗯 好 走吧"),
        ("那就\u2028等雨停 one\u2028two", "那就等雨停 one two"),
        ("你 今天 去 哪里 玩 了 ？", "你今天去哪里玩了？"),
    ],
)
def test_a_writer_s_spaces_stay_unless_the_text_is_plainly_segmented(text, expected):
    assert normalise_spacing(text) == expected


def test_a_source_is_spaced_if_a_segmenter_made_its_spaces():
    assert is_spaced(["下雨 了", "记得 带 雨伞"]) and is_spaced(["下 雨 了", "好"])
    assert not is_spaced(["下雨了 真烦", "记得带伞 别淋着 早点回"]) and not is_spaced(["it is raining", "嗯 好"])


@seeded
@given(st.text(st.characters() | st.sampled_from(" \t\u3000山a1")), st.booleans())
def test_it_is_idempotent_and_touches_only_whitespace(text, source_is_spaced):
    spaced = normalise_spacing(text, source_is_spaced)
    assert normalise_spacing(spaced, source_is_spaced) == spaced
    assert spaced.replace(" ", "") == "".join(text.split())


@seeded
@given(st.lists(st.text("山水风月，。！😀", min_size=1)))
def test_raw_word_spaced_and_character_spaced_chinese_read_alike(words):
    words = ["云", *words]
    raw = "".join(words)
    assert normalise_spacing(" ".join(words), True) == normalise_spacing(" ".join(raw), True) == raw
