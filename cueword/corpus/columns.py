"""Finds the post and the response among a table's columns or a record's keys."""

import re
import unicodedata
from collections.abc import Sequence

from cueword.corpus.settings import CorpusSettings

NAME_THEM = "Set corpus.post_column and corpus.response_column (--post-column, --response-column) to names or numbers"

# Two ranks of names: the second counts only without the first, since `source` or `title` may be mere metadata.
_POST = (
    "post|query|question|prompt|instruction|input|src|q|ask|request|问题|問題|提问|提問|问|問|问句|帖子|上文|输入|輸入",
    "source|context|message|utterance|text|content|title|user|human|weibo|微博|原文|正文|内容|內容|标题|標題|用户|用戶",
)
_RESPONSE = (
    "response|reply|replies|answer|output|completion|tgt|trg|resp|回答|回复|回覆|回應|回应|答案|答|答复|答句|下文|输出|輸出",
    "target|comment|a|assistant|bot|评论|評論|助手|机器人|機器人",
)


class UnclearError(Exception):
    """What is wrong with a row or record. The reader that catches it adds the file and the line."""


def find_columns(names: Sequence[str], settings: CorpusSettings) -> tuple[int, int] | None:
    """The positions of the post and the response, if `names` is a header that has both."""
    if isinstance(settings.post_column, str) and settings.post_column:
        wanted = (settings.post_column, str(settings.response_column))
        post, response = ([at for at, name in enumerate(names) if _plain(name) == _plain(each)] for each in wanted)
    else:
        post, response = _usual(names, _POST), _usual(names, _RESPONSE)
    if not post or not response:
        return None
    if numbered := numbered_columns(settings):
        return numbered
    for role, found in (("post", post), ("response", response)):
        if len(found) > 1:
            raise UnclearError(
                f"columns {' and '.join(names[at] for at in found)} could each be the {role}. {NAME_THEM}"
            )
    return post[0], response[0]


def numbered_columns(settings: CorpusSettings) -> tuple[int, int] | None:
    post, response = settings.post_column, settings.response_column
    return (post - 1, response - 1) if isinstance(post, int) and isinstance(response, int) else None


def has_usual_name(names: Sequence[str]) -> bool:
    return bool(_usual(names, _POST) or _usual(names, _RESPONSE))


def unknown_columns(names: Sequence[str], settings: CorpusSettings) -> UnclearError:
    found = ", ".join(repr(name[:20]) for name in names[:12])
    wanted = (
        f"{settings.post_column!r} and {settings.response_column!r}" if settings.post_column else "post and response"
    )
    return UnclearError(f"the columns for {wanted} are not among {found}. {NAME_THEM}")


def _usual(names: Sequence[str], ranks: tuple[str, str]) -> list[int]:
    for rank in ranks:
        pattern = re.compile(f"(?:{rank})(?:s|text|content|内容|內容|文本)?")
        if found := [at for at, name in enumerate(names) if pattern.fullmatch(_plain(name))]:
            return found
    return []


def _plain(name: str) -> str:
    return re.sub(r"[\s_\-\"#*:\ufeff]", "", unicodedata.normalize("NFKC", name)).casefold()
