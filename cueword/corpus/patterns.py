"""What each cleaning rule cuts. Texts arrive with single spaces, and a segmented corpus has them between words."""

import re
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple


class Rule(NamedTuple):
    hint: re.Pattern[str]  # cheap, and part of any match, so that most texts skip the full pattern
    pattern: re.Pattern[str]
    spared: Callable[[re.Match[str]], str] | None  # the part of a match that is not to be cut after all

    def replacement(self, match: re.Match[str]) -> str:
        """A cut parts English words, but puts no space into Chinese."""
        spared = self.spared(match) if self.spared else ""
        text, (start, end) = match.string, match.span()
        beside = text[max(start - 1, 0) : start] + (spared[:1] or text[end : end + 1])
        return " " * beside.isascii() + spared


def _rule(hint: str, *forms: str, spared: Callable[[re.Match[str]], str] | None = None) -> Rule:
    return Rule(re.compile(hint), re.compile("|".join(forms)), spared)


def _after_name(mention: re.Match[str]) -> str:
    """A mention's name may run on into a sentence. Then only its first word is taken for the name."""
    name, following = mention["name"], mention.string[mention.end() : mention.end() + 1]
    sure = _SURELY_SPEECH.search(name, 2)
    if name.isascii() or (not sure and (mention["colon"] or following in ("@", "＠", ")", "）"))):
        return ""
    if sure and sure.start() <= 3:
        return name[sure.start() :] + (mention["colon"] or "")
    speech = _SPEECH.search(name, 2)
    # A platform puts a space after the names that it writes, unless the text ends there.
    set_off = following == " " or (not following and mention.start() > 0)
    apart = following == " " or (set_off and mention.string[mention.start() - 1] == " ")
    if speech and apart and not _ADDRESSED.search(name, 2):
        speech = None
    if not sure and len(name) <= ((6 if following == " " else 2) if speech else (20 if set_off else 4)):
        return ""
    if handle := _HANDLE.match(name):
        return name[handle.end() :]
    if speech and speech.start() <= 3:
        return name[speech.start() :]
    import rjieba  # only here, since it loads a dictionary

    return name[next(end for end in accumulate(map(len, rjieba.cut(name))) if end > 1) :]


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
_SCHEME = r"(?i:https?) ?[:：] ?/ ?/ ?"
_TOP_DOMAIN = r"(?:com|cn|net|org|edu|gov|info|biz|tw|hk|jp|kr|sg|uk|de|fr|ru|ca|au|io)(?![A-Za-z])"
_SPACED_DOMAINS = r"(?:[A-Za-z0-9-]{1,63} \. ){1,5}"
_SPACED_PATH = r"(?: ?[/?=&#_%-] ?[A-Za-z0-9]+| \. (?:s?html?|php|aspx?|jsp|jpe?g|png|gif|pdf)\b)*+(?: /)?"
_HANDLE = re.compile(r"[A-Za-z0-9_-]{2,}|[一-鿿]{1,4}[A-Za-z0-9_-]{2,}")
_SPEECH = re.compile(  # words that are common in what is said to somebody, and rare in a name
    "[你妳您我他她这這那吗嗎呢吧啊了是在有很真快请請来來去看说說要能会會别別]|[今明昨][天晚]|[怎什][么麼]|谢谢|謝謝|生日|恭喜|[早晚][上安]|加油"
)
_ADDRESSED = re.compile(  # those of them that even a name in the form of a sentence seldom has
    r"[你妳您请請]|[吗嗎呢吧啊了]$|(.)不\1|[今明昨][天晚]|[怎什][么麼]|快[来來]|谢谢|謝謝|生日|恭喜|[早晚][上安]"
)
_SURELY_SPEECH = re.compile("[你妳您][好们們在是看听聽说說今这這]|[说說][得的]|[送写寫发發拍做给給]的|好[的啊呀]$")
_NO_NAME = (
    _phrases("如下 一下 时间 時間 速度 率 内容 內容 你 我 他 她") + r" ?[:：]|[得了的很太 ]|(?<! )\w*[说說了][:：]"
)
_DASH = r"(?: ?[-.－—–·_] ?| )?"
_IS = r"(?: ?[群号號码碼是为為:：]){0,4} ?"
_WECHAT = r"(?:[微薇威vV] ?信|(?<![A-Za-z])(?i:line ?id)|(?<![A-Za-z])(?i:[vw] ?x)|(?<=加) ?[vV])"
_QQ = r"(?:(?<![A-Za-z])[QqＱ] ?[QqＱ]|扣 ?扣|企 ?鹅|[Qq群](?= ?[号號群:：])|[Qq] ?我|(?<=加) ?[Qq群])"
_LABEL = (
    _phrases("电话 電話 座机 手机号 手機號 身份证 身份證 身分證 银行卡 銀行卡 卡号 卡號") + r"|\b(?i:tel|phone|call)"
)
_NUMBERS = (
    rf"[1１][3-9３-９]\d(?:{_DASH}\d){{8}}",  # Chinese mobiles
    rf"09\d\d(?:{_DASH}\d){{6}}",  # Taiwanese mobiles
    r"(?:0[1-9]\d{0,2} ?-? ?|[(（] ?0\d{1,3} ?[)）] ?)[2-9]\d{2,3}(?: ?- ?| )?\d{4}",  # landlines, with their area code
    r"[48]00 ?- ?\d{3,4} ?- ?\d{3,4}",  # service lines
    r"(?:\+?1[ -])?(?:\( ?\d{3} ?\) ?|\d{3} ?- ?)\d{3} ?- ?\d{4}|\d{3}\.\d{3}\.\d{4}",  # North America
    r"(?<!\d )(?:[2-9]\d\d [2-9]\d\d \d{4}(?<!00)|07\d{3} ?\d{3} ?\d{3})(?! \d)",  # the same spaced, and Britain
    r"\+ ?[1-9](?:(?: ?- ?| )?\d){9,13}(?<!00000)",  # elsewhere
    r"[1-8]\d{5} ?(?:19|20)\d\d ?[01]\d ?[0-3]\d ?\d{3} ?[\dXx]",  # Chinese identity numbers
    r"(?<![A-Za-z])[A-Z] ?[12]\d{8}",  # Taiwanese ones
    r"[1-9]\d{6,10}(?<!0000)(?= ?(?:[(（] ?|是 ?我 ?的? ?)(?i:qq))",
)

# In order of use: a chain holds mentions, and an address looks like a link and a mention.
RULES = {
    "reposts": _rule(
        "/ ?/|／／|回 ?[复覆復]",
        rf"^(?:{_REPLY} ?(?:[@＠][^:：，。！？]{{1,60}}|(?!{_NO_NAME})[^:：，。！？,!?]{{1,30}})?"
        r"(?:(?<!\d):|:(?!\d)|：) ?)+",
        r"(?<![:/])(?:/ ?/|／／) ?[@＠].*",
        rf"(?<![:/])/ ?/ ?[:：].*|/?: ?{_REPLY}:.*",  # chains whose names were already taken out
    ),
    "emails": _rule(
        r"[@＠]|[#(\[](?:at|AT|qq|1[236])",
        rf"(?<![A-Za-z0-9._%+-])[A-Za-z0-9._%+-]{{1,64}}(?:[@＠]| @ ){_DOMAINS}[A-Za-z]{{2,24}}",
        rf"(?<![A-Za-z0-9._%+-])(?:[A-Za-z0-9]{{1,30}} [._-] ){{0,3}}[A-Za-z0-9._%+-]{{1,64}} ?[@＠] ?"
        rf"(?:[A-Za-z0-9-]{{1,63}} ?[.。．] ?){{1,5}}{_TOP_DOMAIN}",
        rf"(?<![A-Za-z0-9._%+/-])[A-Za-z0-9._%+-]{{1,64}}(?: ?[(\[](?:at|AT)[)\]] ?|#(?=qq|1[236]))"  # in disguise
        rf"{_DOMAINS}{_TOP_DOMAIN}",
    ),
    "links": _rule(
        r"[Hh][Tt][Tt][Pp]|alink|www ?\.|\. ?c[no]|\.[a-z]{2,3}/",
        rf"(?:{_SCHEME}|(?<![A-Za-z])www \. ){_SPACED_DOMAINS}(?:[a-z]{{2,24}}|\d{{1,3}}){_SPACED_PATH}",
        rf"(?<![A-Za-z0-9.@＠-]){_SPACED_DOMAINS}(?:cn|com)(?= /){_SPACED_PATH}",
        rf"{_SCHEME}{_URL_TAIL}(?: / [A-Za-z0-9]{_URL_TAIL})*",
        rf"(?<![A-Za-z0-9.@＠-])(?:www\.[A-Za-z0-9]|{_DOMAINS}(?:cn|com|org|ly|gl|be|tw|hk)/){_URL_TAIL}",
        r"(?<![A-Za-z])alink(?![A-Za-z])",
        # What is left of a link ends its clause. Elsewhere, as in 什么是http or https比http安全, it is a word.
        r"(?<![A-Za-z是用和比与與或跟及懂学學成持])(?<![a-z是用和比与與或跟及懂学學成持] )http(?:s? ?[:：])?"
        r"(?= ?(?:$|http|[^\w -~？、]|[(\[#@]))",
    ),
    "mentions": _rule(
        "[@＠]",  # not in a price or a time, nor as a verb
        r"(?:(?<![A-Za-z0-9@＠])[@＠](?!\d{1,4}(?:[AaPp][Mm])?\b)|(?<![@＠])[@＠] ?(?=[一-鿿]))"
        r"(?![我你他她](?:一下|[哦啊吧呀的了们們])(?!\w))(?!(?<=[一-鿿][@＠])(?:[我你他她]|一下)\w*+(?![ :：@＠]))"
        r"(?P<name>[^\W_][\w·-]+(?:(?<=[A-Za-z])\.[A-Za-z]{2,}+)?)(?P<colon> ?[:：])?",
        spared=_after_name,
    ),
    "phones": _rule(
        r"\d(?:[ .－—–·_-]*\d){3}|[微薇威vV] ?信|(?i:line ?id)|[vwVW] ?[xX]|加 ?[vV]"
        r"|[一幺][三五七八九][零〇一二三四五六七八九幺]{9}",
        rf"(?<!\d)(?<!\d\.)(?:(?:\+ ?86|0086|86){_DASH})?(?:{'|'.join(_NUMBERS)})"
        r"(?!\d|\.\d| ?元(?![旦宵]))",  # not an amount
        r"[一幺][三五七八九][零〇一二三四五六七八九幺]{9}",
        # Any number or handle that is called one. What it is called stays.
        rf"(?P<account>(?:{_QQ}|{_WECHAT}){_IS})[1-9１-９](?:(?:[ -]?\d){{6,10}}|\d{{4,5}})(?!\d| ?[元块塊步])",
        rf"(?P<number>(?:{_LABEL}){_IS})\d(?:[ -]?\d){{6,18}}[Xx]?(?!\d| ?[元块塊])",
        rf"(?P<handle>{_WECHAT}(?:(?: ?[号號:：]){{1,2}}{_IS}|{_IS}(?=[A-Za-z]+(?:_|\d\d\d))))"
        r"[A-Za-z][A-Za-z0-9_-]{5,19}",
        spared=lambda match: match["account"] or match["number"] or match["handle"] or "",
    ),
    # Inside a sentence these phrases are ordinary words, as in 为什么不能图片评论.
    "boilerplate": _rule(
        "[转轉] ?[发發]|[图圖] ?片|分 ?享|[网網] ?[页頁]|[详詳] ?情|在.{0,5}[:：]|Repost|[{]|<[Bb]",
        rf"(?:^|(?<=[。！？!?#\]~～…]))(?: ?{_PLATFORM}(?: ?[:：])?)++(?: ?[。.])?(?= ?(?:$|[(（#\[]))",  # alone
        rf"^{_PLATFORM} ?[:：]|[【\[(（] ?{_PLATFORM} ?[】\])）]",
        rf"^{_PLATFORM}(?<=[^ ]{{4}}) | {_PLATFORM}(?<=[^ ]{{4}})$",  # set off by a space, in unsegmented text
        rf"[(（] ?{_phrases('分享自')}[^()（）]{{0,40}}(?:[)）]|$)",
        rf"{_PLACE} ?[:：] ?(?:#[^#]{{1,40}}#|$)",
        r"^Repost(?: Weibo)?$",
        r"(?i:\{ ?(?:b ?r|f ?a ?c ?e ?:[\d ]{1,8}) ?\}|<br ?/?>)",  # a chat robot's line breaks and emoticons
    ),
}
