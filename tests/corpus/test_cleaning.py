import unicodedata
from dataclasses import fields

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cueword.corpus.cleaning import CleanSettings, prepare, prepare_and_report
from cueword.corpus.spacing import normalise_spacing

CUTS = [
    ("links", "看这个http://example.com/a?b=1&c=2 太好笑了", "看这个 太好笑了"),
    ("links", "See https://example.org/a_b. Then call.", "See . Then call."),
    ("links", "地址www.example.com，快去", "地址，快去"),
    ("links", "新 歌 上线 alink", "新 歌 上线"),
    ("links", "详见http", "详见"),
    ("mentions", "@小熊软糖 快来看", "快来看"),
    ("mentions", "快来看＠小熊_88，好玩", "快来看，好玩"),
    ("mentions", "@甲乙@丙丁 集合", "集合"),
    ("mentions", "快 来 @ 小熊 看看", "快 来 看看"),
    ("mentions", "thanks @some_one for this", "thanks for this"),
    ("reposts", "回复@小熊:说得对", "说得对"),
    ("reposts", "回 覆 ： 說 得 對", "說 得 對"),
    ("reposts", "同意//@小熊:不错//@大熊:还行", "同意"),
    ("reposts", "同意//: 不错", "同意"),
    ("boilerplate", "转发微博", ""),
    ("boilerplate", "轉發 微博 。", ""),
    ("boilerplate", "圖片評論", ""),
    ("boilerplate", "太美了 图片评论", "太美了"),
    ("boilerplate", "分享图片：海边的日落", "海边的日落"),
    ("boilerplate", "好听(分享自某电台)", "好听"),
    ("boilerplate", "到了我在这里:#火车站#", "到了"),
    ("phones", "打13800138000找我", "打找我"),
    ("phones", "电话+86 138-0013-8000或010-55550100", "电话或"),
    ("phones", "Call (202) 555-0100 today", "Call today"),
    ("emails", "发到some.one@example.com就行", "发到就行"),
]


@pytest.mark.parametrize(("rule", "text", "expected"), CUTS)
def test_each_rule_cuts_its_own_and_can_be_switched_off(rule, text, expected):
    assert prepare_and_report(text, CleanSettings()) == (expected, {rule})
    only_this = {field.name: field.name == rule for field in fields(CleanSettings)}
    assert prepare(text, CleanSettings(**only_this)) == expected
    assert prepare(text, CleanSettings(**only_this | {rule: False})) == normalise_spacing(text)


def test_a_flood_of_boilerplate_does_not_stall_cleaning():
    assert prepare("图片评论 " * 1000 + "好", CleanSettings()).endswith("好")


def test_one_cut_may_bare_another():
    assert prepare("回复@小熊:图片评论 http://example.com/x", CleanSettings()) == ""


@pytest.mark.parametrize(
    "text",
    [
        "米饭@@还是面条",
        "</s>结束了吗<unk>",
        "晕@_@",
        "害羞///▽///",
        "为什么不能图片评论",
        "请转发微博支持一下",
        "他的神回复：不知道",
        "回复得真快",
        "http协议是什么",
        "2012-12-21那天花了13800138000元",
        "圆周率是3.14159265358，比分108-96，编号20240101123",
        "Meet me @ noon, or @5pm. The http server has a permalink.",
        "一家人👨\u200d👩\u200d👧❤\ufe0f[哈哈]",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert prepare(text, CleanSettings()) == text


FRAGMENTS = st.sampled_from([text for _, text, _ in CUTS] + list("\0\x1b\x1c\x85\u200b\ufeff\ud83d\u2028 \t\r@/:"))


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.lists(FRAGMENTS | st.text(max_size=4)).map("".join),
    st.builds(CleanSettings, *[st.booleans()] * len(fields(CleanSettings))),
)
def test_whatever_the_switches_the_result_is_plain_text_taken_from_the_input(text, switches):
    prepared = prepare(text, switches)
    assert not any(unicodedata.category(each) in ("Cc", "Cs") or each in "\u200b\ufeff" for each in prepared)
    assert prepared == " ".join(prepared.split())
    remaining = iter(text)
    assert all(each in remaining for each in prepared.replace(" ", ""))
