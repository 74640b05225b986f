"""From a list of turns to a dialogue: what is speech, who speaks it, and which turns are responses."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from cueword.corpus.columns import UnclearError, find_columns
from cueword.corpus.dialogue import Dialogue
from cueword.corpus.settings import CorpusSettings

Turn = tuple[str, Any]  # the speaker, and the text or the object that holds it

USER, ASSISTANT, SYSTEM, TOOL = "user", "assistant", "system", "tool"
TEXT_KEYS = ("content", "message", "text", "value", "utterance", "parts")
SPEAKER_KEYS = ("role", "from", "speaker")
TURN_KEYS = (*TEXT_KEYS, *SPEAKER_KEYS, "responses", "type")

_ROLES = {
    name: role
    for role, names in {
        USER: "user human usr prompter customer patient seeker q question "
        "问 問 问题 問題 用户 用戶 顾客 顧客 客户 客戶 买家 買家 患者",
        ASSISTANT: "assistant gpt chatgpt bard bing model bot chatbot ai sys agent doctor supporter answer "
        "答 回答 答案 助手 客服 卖家 賣家 机器人 機器人 医生 醫生",
        SYSTEM: "system",
        TOOL: "developer tool tool_call tool_response function function_call function_response observation ipython",
    }.items()
    for name in names.split()
}
_ROLE_AND_TEXT = re.compile(rf"\s*({'|'.join(_ROLES)}) ?[:：]\s*", re.IGNORECASE)
_RIGHT = (1, "true", "yes", "correct", "right", "good", "chosen", "desirable", "正确", "对", "是")
_WRONG = (0, -1, "false", "no", "incorrect", "wrong", "bad", "rejected", "undesirable", "错误", "错", "否")
_VERDICTS = dict.fromkeys(_RIGHT, True) | dict.fromkeys(_WRONG, False)
_UNSPOKEN_PART = re.compile("reason|think|thought|tool|function")
_TAGS = "think|thinking|thought|reasoning|tool_call|tool_response|function_calls"
# A chat template may supply the opening tag, and a length limit may cut off the closing one.
_UNSPOKEN_TEXT = re.compile(
    rf"<({_TAGS})>.*?</\1>|(?<![^\n])\s?<(?:{_TAGS})>.*|\A(?:(?!<think>).)*?</think>|</?answer>|</s>\Z|<functioncall>.*"
    r"|<\|begin_of_thought\|>.*?(?:<\|end_of_thought\|>|\Z)|<\|(?:(?:begin|end)_of_solution|endoftext|im_end)\|>",
    re.DOTALL,
)


def chat(items: list[Any]) -> Dialogue:
    for item in items:
        if type(item) is not str:
            return spoken(turns_of(items))
    return spoken(turns_of(items)) if _with_roles(items) else Dialogue(items)


def spoken(turns: Iterable[Turn]) -> Dialogue:
    """Where the speakers have roles, only the assistant's turns are responses."""
    turns = list(turns)
    roles = [role_of(speaker) for speaker, _ in turns]
    if SYSTEM in roles and ASSISTANT not in roles and USER in roles:  # task-oriented corpora call it the system
        opening = roles.index(USER)
        roles[opening:] = [ASSISTANT if role == SYSTEM else role for role in roles[opening:]]
    texts: list[str] = []
    responses: list[int] = []
    alternatives: dict[int, list[str]] = {}
    named = {speaker for role, (speaker, _) in zip(roles, turns, strict=True) if role is None}
    if USER not in roles and len(named) > 1:  # a cast, of whom one is the Doctor
        roles = [None if role == ASSISTANT else role for role in roles]
    previous, has_roles = None, ASSISTANT in roles or (USER in roles and not named)
    for role, (_, turn) in zip(roles, turns, strict=True):
        if role in (SYSTEM, TOOL) or (text := _speech(turn)) is None:
            continue
        if role == previous == ASSISTANT:  # what it says before and after a call to a tool is one turn
            texts[-1] += f"\n{text}"
            continue
        if texts and (role == ASSISTANT or not has_roles) and not _is_wrong(turn, "weight", "loss"):  # kept as context
            responses.append(len(texts))
        texts.append(text)
        previous = role
        if type(turn) is dict and (others := turn.get("responses")) and not (has_roles and role == ASSISTANT):
            alternatives[len(texts)] = response_texts(others)
    for place, others in alternatives.items():  # the lists often repeat the next turn, in lower case
        said = _letters(texts[place]) if place in responses else None
        others[:] = [text for text in others if _letters(text) != said]
    return Dialogue(texts, None if len(responses) == len(texts) - 1 else responses, alternatives or None)


def turns_of(items: list[Any]) -> Iterator[Turn]:
    for item in _with_roles(items) or items:
        if type(item) is not dict:
            yield "", item
        elif (
            item.keys().isdisjoint(TEXT_KEYS)
            and (pair := find_columns(tuple(item), CorpusSettings()))
            and pair.response
        ):
            yield from ((USER, item[pair.post]), (ASSISTANT, item[pair.response]))
        else:
            yield str(item.get("role") or item.get("from") or item.get("speaker") or ""), item


def role_of(speaker: str) -> str | None:
    return _ROLES.get(speaker.strip().lower().replace(" ", "_"))


def has_marks(text: str) -> bool:
    return "__eo" in text or "__EOS__" in text or " </s> " in text


def marked_turns(text: str) -> list[str]:
    """DailyDialog ends each turn with __eou__. Ubuntu ends each message with it, and each turn with __eot__."""
    mark = next((each for each in ("__eot__", "__EOS__", " </s> ") if each in text), "__eou__")  # or, in v1, these
    turns = text.split(mark)
    if len(turns) > 1 and not turns[-1].strip():
        turns.pop()
    return [" ".join(filter(None, map(str.strip, turn.split("__eou__")))) for turn in turns]


def response_texts(values: Any) -> list[str]:
    if type(values) is not list:
        values = [values]
    return [
        without_reasoning(text_of(value)) for value in values if not _is_wrong(value, "label", "correct", "is_correct")
    ]


def without_reasoning(text: str) -> str:
    return _UNSPOKEN_TEXT.sub("", text) if "<" in text else text


def text_of(value: Any) -> str:
    if type(value) is str:
        return value
    if isinstance(value, dict):
        for key in TEXT_KEYS:
            if value.get(key) is not None:
                return text_of(value[key])
        if value.keys() & {"type", "role", "inline_data", *TEXT_KEYS}:  # a picture or a sound, or an empty message
            return ""
        raise UnclearError(f"a turn has its text under none of these keys: {', '.join(TEXT_KEYS)}. Rename its key")
    if isinstance(value, list):
        if len(value) > 1 and not all(isinstance(part, dict) for part in value):
            remedy = "Join them if they are words, or name the key `responses` if each is a response"
            raise UnclearError(f"a list of texts stands where one text should. {remedy}")
        return " ".join(filter(None, (text_of(part) for part in value if not _is_unspoken(part))))
    return cell_text(value)


def cell_text(value: object) -> str:
    if value is None or value != value:  # NaN is how pandas writes a missing value
        return ""
    if isinstance(value, bytes):
        raise UnclearError("it holds bytes where text should be. Save the column as strings")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def verdict(label: object) -> bool | None:
    """Whether a label marks a reply as right. None if it is some other kind of label."""
    text = str(label).strip().lower()
    try:
        return _VERDICTS.get(float(text.replace(",", ".")))
    except ValueError:
        return _VERDICTS.get(text)


def _with_roles(items: list[Any]) -> list[Any]:
    """Texts as messages, if every one opens with a role and a colon."""
    messages = []
    for item in items:
        if not (match := type(item) is str and _ROLE_AND_TEXT.match(item)):
            return []
        messages.append({"role": match[1], "content": item[match.end() :]})
    return messages if len({role_of(each["role"]) for each in messages}) > 1 else []


def _speech(turn: Any) -> str | None:
    """None if the turn is only reasoning, or a call to a tool or its result."""
    text = text_of(turn)
    if text and "<" not in text:
        return None if type(turn) is dict and ("type" in turn or "channel" in turn) and _is_unspoken(turn) else text
    if said := without_reasoning(text).strip():
        return said
    parts = (turn.get("content") or turn.get("parts")) if type(turn) is dict else turn
    return None if text.strip() or _is_unspoken(turn) or (type(parts) is list and any(map(_is_unspoken, parts))) else ""


def _is_unspoken(part: Any) -> bool:
    if not isinstance(part, dict) or part.get("type") == "text":
        return False
    kinds = part.get("type") or " ".join(key for key, value in part.items() if value)
    return part.get("channel") == "analysis" or bool(_UNSPOKEN_PART.search(str(kinds)))


def _is_wrong(turn: Any, *keys: str) -> bool:
    return type(turn) is dict and any(key in turn and verdict(turn[key]) is False for key in keys)


def _letters(text: str) -> str:
    return "".join(text.split()).casefold()
