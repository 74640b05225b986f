import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cueword.corpus.spacing import normalise_spacing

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
def test_spaces_stay_only_where_they_carry_meaning(text, expected):
    assert normalise_spacing(text) == expected


@seeded
@given(st.text(st.characters() | st.sampled_from(" \t\u3000山a1")))
def test_it_is_idempotent_and_touches_only_whitespace(text):
    spaced = normalise_spacing(text)
    assert normalise_spacing(spaced) == spaced
    assert spaced.replace(" ", "") == "".join(text.split())


@seeded
@given(st.lists(st.text("山水风月，。！😀", min_size=1)))
def test_raw_word_spaced_and_character_spaced_chinese_read_alike(words):
    words = ["云", *words]
    raw = "".join(words)
    assert normalise_spacing(" ".join(words)) == normalise_spacing(" ".join(raw)) == raw
