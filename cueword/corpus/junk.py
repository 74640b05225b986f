"""Tells speech from what a wrong guess would take for it: ids, labels and headers."""

import re
from collections.abc import Sequence

from cueword.corpus.dialogue import Dialogue

_MOST = 0.9
_LETTER = re.compile(r"[^\W\d_]")
_SPEECH = re.compile(
    r"[，。！？!?…~]|\.$|[你您我他她吗嗎呢吧了哪啥啊呀哦嗯哈好不是谢謝安在很啦么麼]"
    r"|\b(?:i|you|we|it|is|are|hi|hello|hey|yes|no|ok|okay|thanks|bye|good|what|how|why)\b"
    r"|\b(?:bonjour|salut|merci|hola|buen[oa]s|gracias|hallo|guten|danke|ciao|grazie|oi|hej)\b",
    re.IGNORECASE,
)
_NAME = re.compile(r"[A-Za-z][\w.]{0,24}(?:[ -]\w{1,12}){0,2}|[\u4e00-\u9fff]{2,5}[A-Z\d]?", re.ASCII)
_HEADING = re.compile(
    r"问题|問題|提问|答案|回答|回复|回覆|发言|發言|用户|客户|顾客|客服|机器人|文本|内容|句子|字段|列\d|^\d$|col(?:umn)?.?\d"
    r"|\b(?:question|answer|repl(?:y|ie[sd])|response|message|utterance|customer|user|agent|text|sentence)s?\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
_SHORT_ID = re.compile(r"[\w.:/#-]*\d[\w.:/#-]*|[第編编]?号?\d+[号號条]?", re.ASCII)
_ID = re.compile(
    r"[\w.:/#-]{0,40}\d{5}[\w.:/#-]*|(?=.*\d)[\da-f-]{16,}|https?://\S+|(?-i:[A-E])"
    r"|\[?\d{1,4}[-/]\d\d?[-/]\d{1,4}(?:,?[ T]\d\d?:\d\d.*)?",  # a date, or the head of a message in a chat's export
    re.ASCII | re.IGNORECASE,
)


def has_letters(text: str) -> bool:
    return bool(_LETTER.search(text))


def is_speech(text: str) -> bool:
    return bool(_SPEECH.search(text))


def starts_with_header(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row is all names, or all phrases about dialogue, as few of the others are."""
    for fits, fewest in ((_is_name, 3), (_is_heading, 2)):
        alike = [all(fits(cell.strip()) for cell in cells if cell.strip()) for cells in rows]
        if len(rows) >= fewest and alike[0] and sum(alike[1:]) <= len(rows) // 10:
            return True
    return False


def junk_in(sample: Sequence[Dialogue], guessed: bool) -> str | None:
    """What stands where speech should, if anything. Less is enough where no header vouches for the columns."""
    sides = [[each.turns[end].strip() for each in sample if len(each.turns) > 1] for end in (0, -1)]
    for part, texts, others in zip(("posts", "responses"), sides, reversed(sides), strict=True):
        texts = [text for text in texts if text and len(text) < 300]
        if 2 * len(texts) <= len(sample) or len(texts) < 2:
            continue
        if len(texts) > 2 and _mostly(_NUMBER, texts):
            return f"its {part} are only numbers, as ids and labels are"
        if _mostly(_ID, texts) or (guessed and _mostly(_SHORT_ID, texts) and not _mostly(_SHORT_ID, others)):
            return f"its {part} look like ids or dates, such as {texts[0][:30]!r}"
        kinds = set(texts)
        few = 3 * len(kinds) <= len(texts) and len(kinds) <= 3 + len(texts) // 10 and len(set(others)) > 2 * len(kinds)
        if guessed and few and all(map(_is_name, kinds)):
            return f"its {part} look like labels or speakers, such as {texts[0]!r}"
    return None


def _is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text)) and not is_speech(text)


def _is_heading(text: str) -> bool:
    return len(text) < 30 and bool(_HEADING.search(text)) and not re.search(r"[，。！？!?.你我吗么很]", text)


def _mostly(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    return sum(1 for text in texts if pattern.fullmatch(text)) >= _MOST * len(texts)
