"""A speaker and a colon before each turn: 问： and 答：, Q: and A:, User: and Assistant:, or names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from cueword.corpus.chats import ASSISTANT, USER, Turn, role_of, spoken
from cueword.corpus.layout import Dialogue, Layout

_NAME = r"[^\W\d][\w#]{0,14}(?: \w{1,12})?"
_TURN = re.compile(
    rf"\s*(?:\d+[.、]\s*|#+ ?)?(?:[【\[]({_NAME})[】\]](?:\s*[:：]|(?<=[问問答].))|({_NAME})\s*[:：](?!//))\s*(.*)",
    re.S,
)
_ANSWER_IN_LINE = re.compile(r"(?<=[\s?？。])(?=答[:：])|\t(?=A[:：])|(?<=[?？]) ?(?=A[:：])")
_ASKING = ("问", "問", "问题", "問題", "q", "question")


class Transcript(Layout):
    def recognises(self) -> bool:
        return self.document.suffix != ".csv" and bool(_speakers(self.document.sample))

    def dialogues(self) -> Iterator[Dialogue]:
        """Blank lines part dialogues. In a list of questions and answers that has none, each question starts one."""
        sample = self.document.sample
        speakers = _speakers(sample)
        asks = any(name.lower() in _ASKING for name in speakers)
        parted = "\n\n" in "\n".join(map(str.strip, sample)).strip()
        turns: list[Turn] = []
        gap = False
        for line in self.document.lines():
            for piece in _ANSWER_IN_LINE.split(line) if asks else [line]:
                speaker, text = _split(piece)
                if not piece.strip():
                    gap = gap or not line.strip()
                elif speaker in speakers or role_of(speaker) or (speaker and not any(map(role_of, speakers))):
                    speaker = ASSISTANT if asks and speaker.lower() == "a" else speaker
                    if turns and role_of(speaker) != ASSISTANT and (gap or (asks and not parted)):
                        yield _dialogue(turns, asks)
                        turns = []
                    turns.append((speaker, text))
                    gap = False
                elif turns:  # a turn may run over several lines
                    turns[-1] = (turns[-1][0], f"{turns[-1][1]}\n{piece}")
                    gap = False
                else:
                    self.left_out["lines before the first turn"] += 1
        yield _dialogue(turns, asks)


def transcript_turns(text: str) -> list[Turn]:
    """The turns of a field that holds a transcript, or none."""
    turns: list[Turn] = []
    if "\n" in text and _split(text)[0] and (speakers := _speakers(lines := text.split("\n"), repeated=False)):
        for line in filter(str.strip, lines):
            speaker, said = _split(line)
            if speaker in speakers or not turns:
                turns.append((speaker, said))
            else:
                turns[-1] = (turns[-1][0], f"{turns[-1][1]}\n{line}")
    return [turn for turn in turns if turn[1].strip()]  # a prompt may end with a bare `Assistant:`


def _speakers(lines: Sequence[str], repeated: bool = True) -> set[str]:
    """Those with roles, if both sides speak. Or else the names, if every line has one and they come again."""
    pieces = [piece for line in lines for piece in _ANSWER_IN_LINE.split(line) if piece.strip()]
    if 2 * sum("\t" in piece.strip() for piece in pieces) > len(pieces):  # a table
        return set()
    names = Counter(_split(piece)[0] for piece in pieces)
    roles = {name: role_of(name) or (ASSISTANT if name.lower() == "a" else None) for name in names}
    with_roles = {name for name, role in roles.items() if role}
    if {USER, ASSISTANT} <= set(roles.values()) and 10 * sum(names[name] for name in with_roles) >= len(pieces):
        return with_roles
    unnamed = names.pop("", 0)
    recurring = not repeated or 2 * len(names) <= len(pieces)
    return set(names) if len(names) > 1 and recurring and 20 * unnamed <= len(pieces) else set()


def _split(line: str) -> tuple[str, str]:
    if not (match := _TURN.fullmatch(line)):
        return "", line
    name = match[1] or match[2]
    bare = name.rstrip("0123456789")  # questions get numbered
    return bare if bare.lower() in (*_ASKING, "答", "回答", "a") else name, match[3]


def _dialogue(turns: list[Turn], asks: bool) -> Dialogue:
    """A second answer to a question is another response to it."""
    kept: list[Turn] = []
    for speaker, text in turns:
        if asks and len(kept) > 1 and role_of(speaker) == role_of(kept[-1][0]) == ASSISTANT:
            kept[-2][1].setdefault("responses", []).append(text)
        else:
            kept.append((speaker, {"text": text}))
    return spoken(kept)
