"""What is read off a text without a model: its tidy form, and how much of it is copied or repeated."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import regex

_LETTERS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"  # of alphabets that are written without spaces
_UNSPACED = rf"\p{{Han}}\p{{Hiragana}}\p{{Katakana}}{_LETTERS}"
_SPELT = regex.compile(rf"[{_LETTERS}]{{4,}}")
_UNIT = regex.compile(rf"[{_LETTERS}]+|[{_UNSPACED}\p{{So}}]|[[\w']--[{_UNSPACED}]]+", regex.V1)
_UNIT_OR_MARK = regex.compile(rf"{_UNIT.pattern}|\S", regex.V1)
_TIDYING = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in [
        (rf" (?=[{_UNSPACED}])|(?<=[{_UNSPACED}]) ", ""),
        (r"(?<=\w) ?' ?(s|t|m|d|ll|re|ve|clock)\b", r"'\1"),
        (r" (n't\b|[,.!?;:%)。])", r"\1"),
        (r"([($]) ", r"\1"),
        (r"(?<=\w) - (?=\w)", "-"),
        (r"([,.!?;])(?=[a-z]{2}|i\b)", r"\1 "),
        (r"(\p{P})\1{3,}", r"\1\1\1"),
        (r"(?<!\.)[.。]$", ""),
        (rf"(?<=[\w'])(?<![{_UNSPACED}])$", "."),
    ]
]
_CHOICE = regex.compile(r"([^.!?。]+)(?:\bor\b|[还還]是)([^.!?。吗嗎]+)(?:\?|呢)")
_YES_OR_NO = regex.compile(r"(\p{Han}{1,2})(?=[不没沒](\1\p{Han}?))|(\p{Han}+)[吗嗎]\W*$")
_ASKING = regex.compile(r"[?你您吗嗎]|(\p{Han})[不没沒]\1")
_CAPITAL = regex.compile(r"(?<=^|[.!?] )\p{Ll}|\bi\b")


def tidy(text: str) -> str:
    """One form for a text, whether it was lower-cased, tokenised or given a last full stop or not."""
    text = regex.sub(r"[\p{Cf}\p{Cs}]", "", unicodedata.normalize("NFKC", text))
    text = " ".join(text.lower().replace("’", "'").split())
    for pattern, replacement in _TIDYING:
        text = pattern.sub(replacement, text)
    return text


def capitalised(text: str) -> str:
    return str(_CAPITAL.sub(lambda found: found[0].upper(), text))


def units(text: str) -> list[str]:
    """Words and emoji. Where words are not spaced: characters, or each three letters in a row. No punctuation."""
    return [unit for unit in _UNIT.findall(_in_threes(text)) if unit.strip("'_")]


def marks_and_units(text: str) -> list[str]:
    return list(_UNIT_OR_MARK.findall(_in_threes(text)))


def _in_threes(text: str) -> str:
    """Any two texts share most of their single letters."""
    return str(_SPELT.sub(lambda run: " ".join(run[0][at : at + 3] for at in range(len(run[0]) - 2)), text))


def copied_share(turns: Sequence[str], response: str) -> float:
    """How much of the response comes from one of these turns, or how much of such a turn it quotes if that is more."""
    said = units(response)
    if not said[4:] and not _ASKING.search(response) and any({*said} <= {*units(x)} for x in _answers(turns[-1])):
        return 0.0

    def share(turn: list[str]) -> float:
        known, known_pairs, pairs = set(turn), set(pairwise(turn)), list(pairwise(said))
        single = sum(unit in known for unit in said) / len(said)
        paired = sum(pair in known_pairs for pair in pairs) / len(pairs) if pairs else single
        quoted = len(known_pairs.intersection(pairs)) / (len(known_pairs) + 1)  # so a greeting may be returned
        return max((2 * single + paired) / 3, quoted)

    # A few words may well come again later in a long conversation.
    return max(share(units(turn)) for turn in (turns if said[4:] else turns[-3:])) if said else 0.0


def _answers(post: str) -> list[str]:
    """The parts of a question that answer it: each side of an either-or, and in Chinese the verb that means yes."""
    found = [part for pattern in (_CHOICE, _YES_OR_NO) for parts in pattern.findall(post[-200:]) for part in parts]
    return [f"{part}不没沒啊呀的了" for part in found if part]  # with what negates or softens it


def repeated_share(response: str) -> float:
    """The share of its pairs of neighbouring units that are among the 50 before. Any long text repeats some."""
    pairs = list(pairwise(units(response)))
    return sum(pair in pairs[max(at - 50, 0) : at] for at, pair in enumerate(pairs)) / max(len(pairs), 1)
