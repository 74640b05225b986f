"""What each cleaning rule cuts. Texts arrive with single spaces, and a segmented corpus has them between words."""

import re
from typing import NamedTuple


class Rule(NamedTuple):
    hint: re.Pattern[str]  # cheap, and part of any match, so that most texts skip the full pattern
    pattern: re.Pattern[str]


def _rule(hint: str, *forms: str) -> Rule:
    return Rule(re.compile(hint), re.compile("|".join(forms)))


def _phrases(phrases: str) -> str:
    return "(?:" + "|".join(" ?".join(phrase) for phrase in phrases.split()) + ")"


_REPLY = _phrases("回复 回覆 回復")
_PLATFORM = _phrases(
    "转发微博 轉發微博 图片评论 圖片評論 分享图片 分享圖片 分享视频 分享視頻 "
    "网页链接 網頁鏈接 網頁連結 查看图片 查看圖片 话题详情 話題詳情"
)
_PLACE = _phrases("我在这里 我在這裡 我在這裏 我在")
_URL_TAIL = r"(?:[!#-&(-;=?-Z_a-z~]*[#$%&*+\-/-9=@-Z_a-z~])?"  # closing punctuation belongs to the sentence
_DOMAINS = r"(?:[A-Za-z0-9-]{1,63}\.){1,5}"
_NAME = r"[^\W_][\w·-]{1,29}(?![\w·-])(?: ?[:：])?"
_PHONES = (
    r"[1１][3-9３-９]\d(?:\d{8}|[ -]\d{4}[ -]\d{4})",  # Chinese mobiles
    r"(?:0[1-9]\d{1,2} ?-? ?|[(（]0\d{2,3}[)）] ?)[2-9]\d{6,7}",  # landlines, with their area code
    r"[48]00-\d{3,4}-\d{3,4}",  # service lines
    r"(?:\+?1[ -])?(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4}",  # North America
    r"\+[1-9]\d{0,2}(?:[ -]\d{2,4}){2,3}[ -]\d{4}",  # elsewhere
)

# In order of use: a chain holds mentions, and an address looks like a link and a mention.
RULES = {
    "reposts": _rule(
        "/ ?/|／／|回 ?[复覆復]",
        rf"^(?:{_REPLY} ?(?:[@＠][^:：，。！？]{{1,60}}|[A-Za-z0-9_-]{{1,30}} ?)?[:：] ?)+",
        r"(?<![:/])(?:/ ?/|／／) ?[@＠].*",
        rf"(?<![:/])/ ?/ ?[:：].*|/?: ?{_REPLY}:.*",  # chains whose names were already taken out
    ),
    "emails": _rule(
        "[@＠]",
        rf"(?<![A-Za-z0-9._%+-])[A-Za-z0-9._%+-]{{1,64}}(?:[@＠]| @ ){_DOMAINS}[A-Za-z]{{2,24}}",
    ),
    "links": _rule(
        r"[Hh][Tt][Tt][Pp]|alink|www\.|\.c[no]",
        rf"(?i:https?) ?[:：] ?/ ?/ ?{_URL_TAIL}",
        rf"(?<![A-Za-z0-9.@＠-])(?:www\.[A-Za-z0-9]|{_DOMAINS}(?:cn|com)/){_URL_TAIL}",
        r"(?<![A-Za-z])alink(?![A-Za-z])",
        r"(?<![A-Za-z])https?(?: ?[:：])?(?= ?(?:$|[^ -~]|http))(?! ?[协協请請])",  # not in English prose or http协议
    ),
    "mentions": _rule(
        "[@＠]",
        rf"(?<![A-Za-z0-9@＠])[@＠](?!\d{{1,4}}(?:[AaPp][Mm])?\b){_NAME}",  # not a price or a time
        rf"(?<![@＠])[@＠] ?(?=[一-鿿]){_NAME}",
    ),
    "phones": _rule(
        r"\d{4}",
        r"(?<![0-9A-Za-z])(?<![0-9][.,])(?:(?:\+ ?86|0086|86)[ -]?)?"
        rf"(?:{'|'.join(_PHONES)})(?![0-9A-Za-z]|\.[0-9]| ?[元人个個次万萬亿億])",  # not an amount
    ),
    # Inside a sentence these phrases are ordinary words, as in 为什么不能图片评论.
    "boilerplate": _rule(
        "[转轉] ?[发發]|[图圖] ?片|分 ?享|[网網] ?[页頁]|[详詳] ?情|在.{0,5}[:：]|Repost",
        rf"(?:^|(?<=[。！？!?#\]~～…]))(?: ?{_PLATFORM}(?: ?[:：])?)++(?: ?[。.])?(?= ?(?:$|[(（#\[]))",  # alone
        rf"^{_PLATFORM} ?[:：]|[【\[(（] ?{_PLATFORM} ?[】\])）]",
        rf"^{_PLATFORM}(?<=[^ ]{{4}}) | {_PLATFORM}(?<=[^ ]{{4}})$",  # set off by a space, in unsegmented text
        rf"[(（] ?{_phrases('分享自')}[^()（）]{{0,40}}(?:[)）]|$)",
        rf"{_PLACE} ?[:：] ?(?:#[^#]{{1,40}}#|$)",
        r"^Repost(?: Weibo)?$",
    ),
}
