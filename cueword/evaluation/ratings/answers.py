"""The two questions, and the ways in which raters write their answers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

QUESTIONS = {"sensible": "sensibleness", "specific": "specificity"}  # a sheet's column, and the metric that it gives
SCALE = {"no": 0.0, "partly": 0.5, "yes": 1.0}

_SPELLINGS = {
    "no": "no n false 否 不 不是 不合理 不具体 不具體",
    "partly": "partly p partial partially somewhat 部分 部份 部分是 一般 部分合理 部分具体 部分具體",
    "yes": "yes y true 是 是的 对 對 合理 具体 具體",
}
_WORDS = {word: SCALE[answer] for answer, words in _SPELLINGS.items() for word in words.split()}


def plain(cell: str) -> str:
    """Without width, case, spaces, invisible marks, quotes or a final stop."""
    return re.sub(r"[\s\u200b-\u200f\ufeff'\"‘’“”]", "", unicodedata.normalize("NFKC", cell)).casefold().rstrip(".。")


def number(cell: str) -> float | None:
    """A comma is the decimal point in much of the world, and Chinese input methods type 。 for one."""
    try:
        return float(re.sub("[,。]", ".", plain(cell)))
    except ValueError:
        return None


def score(cell: str) -> float | None:
    value = number(cell)
    return value if value in SCALE.values() else _WORDS.get(plain(cell))


def on_another_scale(cells: Iterable[str]) -> bool:
    """Whether a rater seems to count 0, 1, 2 or from 1 up, where 1 does not mean yes. A single 2 is a slip."""
    numbers = Counter(map(number, cells))
    return sum(count for value, count in numbers.items() if value and value > 1) > max(numbers[0.5], 1)
