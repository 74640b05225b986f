import re
import unicodedata
from dataclasses import fields

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cueword.corpus.cleaning import CleanSettings, letters, only_quotes, prepare, prepare_and_report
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
    ("emails", "写给 wu . fang @ mail . example . de 吧", "写给 吧"),
    ("links", "see http : / / example . org / a ? b = 1 . it is good", "see . it is good"),
    ("links", "看bit.ly/x1Y挺好", "看挺好"),
    ("mentions", "@老王吃饭了吗", "吃饭了吗"),
    ("mentions", "@阿强好的", "好的"),
    ("mentions", "@tom_88今天去哪里", "今天去哪里"),
    ("mentions", "我觉得@阿强说得对 你呢", "我觉得说得对 你呢"),
    ("mentions", "@阿强你听我说：别去", "你听我说：别去"),
    ("mentions", "感谢@城南晚报", "感谢"),
    ("mentions", "@我是一只快乐的小熊 说得对", "说得对"),
    ("mentions", "快来看 @今天也要加油鸭", "快来看"),
    ("mentions", "@老王明天去不去 我开车", "明天去不去 我开车"),
    ("mentions", "@Tom.Lee hello", "hello"),
    ("emails", "写给li.na(at)example.com吧", "写给吧"),
    ("emails", "写给lina#163.com吧", "写给吧"),
    ("phones", "mine is 415 555 0134, hers 07700 900123", "mine is , hers"),
    ("phones", "薇信：abc12345，或者Q我87654321", "薇信：，或者Q我"),
    ("reposts", "回复 张三丰 : 好的", "好的"),
    ("reposts", "回覆 阿明😀 ：好啊", "好啊"),
    ("boilerplate", "早{br}吃了吗{face:3}", "早吃了吗"),
    ("boilerplate", "one{BR}two<br>three", "one two three"),
    ("phones", "手机138—0013—8000个人号", "手机个人号"),
    ("phones", "13800138000元旦后再打", "元旦后再打"),
    ("phones", "打一三八零零一三八零零零吧", "打吧"),
    ("phones", "手機0987 654 321或(02)2555-0100", "手機或"),
    ("phones", "加我qq：10293847，群号 564 738 291", "加我qq：，群号"),
    ("phones", "10293847是我的QQ", "是我的QQ"),
    ("phones", "加微信abc_12345聊", "加微信聊"),
    ("phones", "证件 110101 19900101 001X 和A123456789", "证件 和"),
    ("phones", "银行卡6222 0000 1111 2222 333转我", "银行卡转我"),
    ("phones", "ring +447700900123 or call 202 555 0100 now", "ring or call now"),
]


@pytest.mark.parametrize(("rule", "text", "expected"), CUTS)
def test_each_rule_cuts_its_own_and_can_be_switched_off(rule, text, expected):
    assert prepare_and_report(text, CleanSettings()) == (expected, {rule})
    only_this = {field.name: field.name == rule for field in fields(CleanSettings)}
    assert prepare(text, CleanSettings(**only_this)) == expected
    assert prepare(text, CleanSettings(**only_this | {rule: False})) == normalise_spacing(text)


def test_a_flood_of_boilerplate_does_not_stall_cleaning():
    assert prepare("图片评论 " * 1000 + "好", CleanSettings()).endswith("好")


@pytest.mark.parametrize("detail", ["13800138000", "0987-654-321", "wu88@example.com", "http://t.cn/x1Y", "@阿强"])
@pytest.mark.parametrize(
    "spacing", [list, lambda text: re.findall(r"[A-Za-z0-9]+|.", text)], ids=["characters", "words"]
)
@pytest.mark.parametrize("source_is_spaced", [False, True])
def test_spacing_does_not_save_a_contact_detail(detail, spacing, source_is_spaced):
    text = " ".join(spacing(f"有事就找{detail}你看这样好不好"))
    assert prepare(text, CleanSettings(), source_is_spaced) == "有事就找你看这样好不好"


@pytest.mark.parametrize(
    ("post", "response", "quotes"),
    [
        ("沉默，是一堵墙。", "沉默是一堵墙！", True),
        ("I think the film was far too long.", "far too long, really", False),
        ("I think the film was far too long.", "The film was far too long", True),
        ("喝茶还是喝咖啡？", "喝咖啡", False),
        ("早上好", "早上好", False),
    ],
)
def test_a_quote_is_a_stretch_of_the_post_too_long_for_a_greeting_or_a_choice(post, response, quotes):
    assert only_quotes(letters(post), letters(response)) == quotes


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
        "https和http哪个快",
        "这个网站不支持https，怎么办",
        "回复如下：我不同意",
        "回复他说：不去",
        "记得@我哦",
        "有事@我就行",
        "别@我了好吗",
        "回复很慢：真烦",
        "回复速度：很快",
        "QQ2012版有10000个好友，微信12345步，微信是wechat吗",
        "价格1500 2000 3000都有，数到 1 2 3 4 5 6 7 8 9 10 11",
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
