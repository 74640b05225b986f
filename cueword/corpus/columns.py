"""Finds what each of a table's columns, or of a record's keys, is for."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache

from cueword.corpus.settings import CorpusSettings

NAME_THEM = "Set corpus.post_column and corpus.response_column (--post-column, --response-column) to names or numbers"


def _ranks(*names: str) -> list[re.Pattern[str]]:
    """A later rank counts only without the earlier ones, since `source` or `title` may be mere metadata."""
    return [re.compile(f"(?:{rank})(?:s|text|content|内容|內容|文本)?") for rank in names]


_TURNS = "messages|conversation|dialog|dialogue|turns|utterances|chat|log|对话|對話"
_HISTORY = "history|(?:chat|dialog|dialogue|conversation)history|context|上下文|历史|歷史|历史对话"
_SAYS = "(?:message|reply|response|消息|发言|發言|问题|問題|提问|提問|回复|回覆|回答|答案)"
_NAMES = {
    "post": _ranks(
        "post|query|question|prompt|instruction|src|q|ask|request|问题|問題|提问|提問|问|問|问句|帖子|上文|質問|질문",
        "input|输入|輸入",
        f"user(?:message|input|query|question)|(?:customer|patient|顾客|顧客|客户|客戶|买家|買家|患者|访客){_SAYS}?"
        f"|(?:用户|用戶){_SAYS}|标准问题?|上句",
        "source|message|utterance|text|content|title|user|human|weibo|微博|原文|正文|内容|內容|标题|標題|用户|用戶",
        _HISTORY,
    ),
    "response": _ranks(
        "(?:chosen|preferred|positive)(?:response|output)?|responsechosen|groundtruth(?:utterance)?",
        "response|reply|replies|answer|output|completion|tgt|trg|resp|回答|回复|回覆|回應|回应|答案|答|答复|答句|下文|输出|輸出",
        f"(?:assistant|bot|agent|doctor|客服|卖家|賣家|商家|医生|醫生|助手|机器人|機器人){_SAYS}?|标准答案"
        "|下句|応答|답변",
        "target|comment|a|评论|評論",
    ),
    "history": _ranks(_HISTORY),
    "turns": _ranks(_TURNS, "content"),
    "turn": _ranks("utterance|utt|message|text|content|sentence|line|内容|內容|文本|消息|发言|话语"),
    "speaker": _ranks("role|角色", "speaker(?:id|idx)?|from|sender|说话人|說話人|发言人|发送者"),
    "order": _ranks(
        "(?:utterance|utt|turn)(?:id|idx|index|no|num|number)|turn|order|轮次|輪次",
        "time|timestamp|datetime|createdat|(?:发送|發送)?(?:时间|時間)",
    ),
    "id": _ranks(
        "(?:conv|conversation|dialog|dialogue|session|chat|thread|episode|对话|對話|会话|會話)(?:id|idx|no|编号|編號)"
    ),
    "label": _ranks("(?:is)?(?:correct|best|match|relevant|desirable)|是否正确", "label|ktotag|标签|標籤"),
    "split": _ranks("split"),
}
_REPLY_TO = re.compile("(?:in)?replyto(?:id)?|parent(?:id)?")


class UnclearError(Exception):
    """What is wrong with a row or record. The reader that catches it adds the file and the line."""


@dataclass(frozen=True)
class Columns:
    """A record is a post with its response, or a list of turns, or one turn. What it lacks is None."""

    history: str | None = None
    post: str | None = None
    input: str | None = None  # Alpaca's, which completes the post
    response: str | None = None
    turns: str | None = None
    turn: str | None = None
    speaker: str | None = None
    order: str | None = None
    id: str | None = None
    label: str | None = None
    split: str | None = None

    def used(self) -> dict[str, str]:
        return {part.name: name for part in fields(self) if (name := getattr(self, part.name)) is not None}


@lru_cache(maxsize=1024)
def find_columns(names: tuple[str, ...], settings: CorpusSettings) -> Columns | None:
    found = {part: _named(names, part) for part in _NAMES}
    first = {part: each[0] for part, each in found.items() if each}
    shared = {part: first.get(part) for part in ("id", "label", "split")}
    if pair := _pair(names, found, settings):
        post, response = pair
        if plain(post) == "context" and not shared["label"]:  # Ubuntu v1's name for it
            shared["label"] = next((name for name in names if plain(name) == "flag"), None)
        history = next((name for name in found["history"] if name not in pair), None)
        alpaca = plain(post) == "instruction" and not settings.post_column
        given = next((name for name in names if alpaca and plain(name) == "input"), None)
        order = first.get("order") if "id" in first else None
        return Columns(history, post, given, response, order=order, **shared)
    if settings.post_column and not (numbered_columns(settings) and "turns" in first):
        return None
    if (chosen := first.get("response")) and plain(chosen) == "chosen":  # the prompt is the start of each chat
        return Columns(turns=chosen, **shared)
    if "speaker" in first and not shared["id"]:
        shared["id"] = next((name for name in names if plain(name) == "id"), None)
    if shared["id"] and "turn" in first and first.get("turns", first["turn"]) == first["turn"]:
        if any(_REPLY_TO.fullmatch(plain(name)) for name in names):
            raise UnclearError("its rows answer one another by id, not in order. Save each reply beside its post")
        turn = {part: first.get(part) for part in ("turn", "speaker", "order", "turns")}
        return Columns(**turn, **shared | {"label": None})  # a turn's label is its emotion or its act
    return Columns(turns=first["turns"], **shared) if "turns" in first else None


def numbered_columns(settings: CorpusSettings) -> tuple[int, int] | None:
    post, response = settings.post_column, settings.response_column
    return (post - 1, response - 1) if isinstance(post, int) and isinstance(response, int) else None


def is_name_of(part: str, name: str) -> bool:
    return any(rank.fullmatch(plain(name)) for rank in _NAMES[part])


def unknown_columns(names: Sequence[str], settings: CorpusSettings) -> UnclearError:
    found = ", ".join(repr(name[:20]) for name in names[:12])
    wanted = (
        f"{settings.post_column!r} and {settings.response_column!r}" if settings.post_column else "post and response"
    )
    return UnclearError(f"the columns for {wanted} are not among {found}. {NAME_THEM}")


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    return re.sub(r"[\s_\-\"#*:\ufeff]", "", unicodedata.normalize("NFKC", name)).casefold()


def _pair(names: Sequence[str], found: dict[str, list[str]], settings: CorpusSettings) -> tuple[str, str] | None:
    posts, responses = found["post"], found["response"]
    if isinstance(settings.post_column, str) and settings.post_column:
        wanted = (settings.post_column, str(settings.response_column))
        posts, responses = ([name for name in names if plain(name) == plain(each)] for each in wanted)
    elif {"context", "utterance"} <= set(map(plain, names)) and not responses and not found["order"]:  # Ubuntu's
        posts, responses = found["history"], found["turn"]
    elif found["turns"] and set(posts) <= set(found["turns"]):  # a chat, and the response that follows it
        posts = found["turns"]
    if not posts or not responses:
        return None
    if (numbers := numbered_columns(settings)) and max(numbers) < len(names):
        return names[numbers[0]], names[numbers[1]]
    for part, each in (("post", posts), ("response", responses)):
        if len(each) > 1:
            raise UnclearError(f"columns {' and '.join(each)} could each be the {part}. {NAME_THEM}")
    return posts[0], responses[0]


def _named(names: Sequence[str], part: str) -> list[str]:
    return next(filter(None, ([name for name in names if rank.fullmatch(plain(name))] for rank in _NAMES[part])), [])
