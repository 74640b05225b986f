"""The examples that every scorer starts from, so that it needs no corpus. A language model wrote them for cueword."""

from cueword.core.settings import Language
from cueword.corpus.dialogue import Dialogue, Example
from cueword.evaluation.appropriateness.seeds import en, other, zh


def seed_examples(language: Language) -> list[Example]:
    lines = {"zh": _lines(zh.DIALOGUES), "en": _lines(en.DIALOGUES)}
    lines["other"] = _lines(other.DIALOGUES) + lines["zh"][::4] + lines["en"][::4]
    return [example for line in lines[language] for example in Dialogue(line).examples()]


def stock_replies(language: Language) -> list[str]:
    """Replies that fit nearly any post."""
    chosen = {"zh": [zh], "en": [en], "other": [other, zh, en]}[language]
    return [reply for each in chosen for line in _lines(each.STOCK) for reply in line]


def _lines(text: str) -> list[list[str]]:
    return [line.split("|") for line in text.strip().splitlines()]
