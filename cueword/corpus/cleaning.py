"""Prepares text, for training and for responding alike: cleaning, then spacing."""

import re
from dataclasses import dataclass

from cueword.corpus.spacing import normalise_spacing


@dataclass(frozen=True)
class CleanSettings:
    reposts: bool = True
    emails: bool = True
    links: bool = True
    mentions: bool = True
    phones: bool = True
    boilerplate: bool = True


def _phrases(*phrases: str) -> str:
    """A pattern for any of the phrases, which a segmented corpus may have spaced out."""
    return "(?:" + "|".join(" ?".join(phrase) for phrase in phrases) + ")"


# Controls that are not whitespace, halves of emoji, zero-width spaces and marks of direction. Joiners stay.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff]"
)
_REPLY = _phrases("回复", "回覆", "回復")
_URL_TAIL = r"(?:[!#-&(-;=?-Z_a-z~]*[#$%&*+\-/-9=@-Z_a-z~])?"  # closing punctuation belongs to the sentence
_PLATFORM = _phrases(
    *("转发微博", "轉發微博", "图片评论", "圖片評論", "分享图片", "分享圖片", "分享视频", "分享視頻"),
    *("网页链接", "網頁鏈接", "網頁連結", "查看图片", "查看圖片", "话题详情", "話題詳情"),
)
_PLACE = _phrases("我在这里", "我在這裡", "我在這裏", "我在")

# In order of use. Each has a cheap pattern that any match contains, so that most texts skip the full one.
_PATTERNS = {
    "reposts": (
        "/ ?/|／／|回 ?[复覆復]",
        rf"(?<![:/])(?:/ ?/|／／) ?[@＠:：].*|^(?:{_REPLY} ?(?:[@＠][^:：，。！？]{{1,60}}|[A-Za-z0-9_-]{{1,30}} ?)?[:：] ?)+",
    ),
    "emails": (
        "[@＠]",
        r"(?<![A-Za-z0-9._%+-])[A-Za-z0-9._%+-]{1,64}(?:[@＠]| @ )(?:[A-Za-z0-9-]{1,63}\.){1,5}[A-Za-z]{2,24}",
    ),
    "links": (
        r"[Hh][Tt][Tt][Pp]|alink|www\.|\.c[no]",
        rf"(?i:https?) ?[:：] ?/ ?/ ?{_URL_TAIL}"
        rf"|(?<![A-Za-z0-9.@＠-])(?:www\.[A-Za-z0-9]|(?:[A-Za-z0-9-]{{1,63}}\.){{1,4}}(?:cn|com)/){_URL_TAIL}"
        # In English prose `http` is a word, so it is a leftover only at the end or beside Chinese.
        rf"|(?<![A-Za-z])alink(?![A-Za-z])|(?<![A-Za-z])https?(?: ?[:：])?(?= ?(?:$|[^ -~]|http|alink))(?! ?[协協请請])",
    ),
    "mentions": (
        "[@＠]",
        r"(?<![A-Za-z0-9@＠])[@＠](?![0-9]{1,4}(?!\w))[^\W_][\w·-]{0,29}(?![\w·@＠-])(?: ?[:：])?",
    ),
    "phones": (
        r"[0-9０-９]{4}",
        r"(?<![0-9A-Za-z])(?<![0-9][.,])(?:(?:\+ ?86|0086|86)[ -]?)?"
        r"(?:[1１][3-9３-９]\d(?:\d{8}|[ -]\d{4}[ -]\d{4})"  # Chinese mobiles
        r"|(?:0\d{2,3} ?- ?|[(（]0\d{2,3}[)）] ?|0[1-9]\d{1,2} ?)[2-9]\d{6,7}|[48]00-\d{3,4}-\d{3,4}"  # landlines
        r"|(?:\+?1[ -])?(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4}|\+[1-9]\d{0,2}(?:[ -]\d{2,4}){2,3}[ -]\d{4})"  # abroad
        r"(?![0-9A-Za-z]|[.,][0-9]| ?[元人个個次万萬亿億])",
    ),
    "boilerplate": (
        "[转轉] ?[发發]|[图圖] ?片|分 ?享|[网網] ?[页頁]|[详詳] ?情|在.{0,5}[:：]|Repost",
        # Inside a sentence these are ordinary words, as in 为什么不能图片评论.
        rf"(?:^|(?<=[。！？!?#\]~～…]))(?: ?{_PLATFORM} ?[:：]?)+(?: ?[。.])?(?= ?(?:$|[(（#\[]))"
        rf"|[【\[] ?{_PLATFORM} ?[】\]]|(?<= ){_PLATFORM}$(?<=[^ ]{{4}})|^{_PLATFORM}(?<=[^ ]{{4}}) "
        rf"|[(（] ?{_phrases('分享自')}[^()（）]{{0,40}}[)）]|{_PLACE} ?[:：] ?(?:#[^#]{{1,40}}#|$)|^Repost(?: Weibo)?$",
    ),
}
_RULES = {name: (re.compile(hint), re.compile(pattern)) for name, (hint, pattern) in _PATTERNS.items()}
_ANY_HINT = re.compile("|".join(hint for hint, _ in _PATTERNS.values()))
_PASSES = 5

RULES = ("invisible", *_RULES)


def prepare(text: str, settings: CleanSettings) -> str:
    return prepare_and_report(text, settings)[0]


def prepare_and_report(text: str, settings: CleanSettings) -> tuple[str, set[str]]:
    """The prepared text, and the rules that changed it."""
    text, removed = _INVISIBLE.subn("", text)
    applied = {"invisible"} if removed else set()
    text = " ".join(text.split())
    # Spacing comes last because a space ends a mention or a link. One cut can bare another, hence the passes.
    for _ in range(_PASSES if _ANY_HINT.search(text) else 0):
        before = text
        for name, (hint, pattern) in _RULES.items():
            if getattr(settings, name) and hint.search(text):
                cut, count = pattern.subn(" ", text)
                if count:
                    text = " ".join(cut.split())
                    applied.add(name)
        if text == before:
            break
    return normalise_spacing(text), applied
