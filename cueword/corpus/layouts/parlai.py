"""ParlAI's text format: `text:…`, `labels:…` and other fields between tabs, until `episode_done:True`."""

import re
from collections.abc import Iterable, Iterator

from cueword.corpus.delimited import unquoted
from cueword.corpus.junk import has_letters
from cueword.corpus.layout import Dialogue, Layout
from cueword.corpus.streams import refusal

PERSONA = ("your persona:", "partner's persona:")

_FIELDS = re.compile(r"(?=(?:.*\t)?text:)\w+:[^\t]*(?:\t\w+:[^\t]*)+")
_SILENCE = ("__SILENCE__", "<SILENCE>")


class ParlAI(Layout):
    def recognises(self) -> bool:
        return any(_FIELDS.fullmatch(line.strip()) for line in unquoted(self.document.sample[:3]))

    def dialogues(self) -> Iterator[Dialogue]:
        exchanges: list[tuple[str, list[str]]] = []
        for number, line in enumerate(unquoted(self.document.lines()), 1):
            if not line.strip():
                continue
            fields = dict(field.partition(":")[::2] for field in line.split("\t"))
            if "text" not in fields and "labels" not in fields:
                raise refusal(self.document, number, "it has no `text:` field. Join it to its line, or delete it")
            said = _unescaped(fields.pop("text", "")).split("\n")
            labels = fields.pop("labels", "") or fields.pop("eval_labels", "")
            post = "\n".join(each for each in said if not each.startswith(PERSONA))
            exchanges.append((post, [_unescaped(label) for label in labels.split("|") if label]))
            if said[0].startswith(PERSONA):
                self.unread.add("personas")
            if fields.pop("episode_done", "").strip().lower() in ("true", "1"):
                yield episode(exchanges)
                exchanges = []
            self.unread.update(name for name, value in fields.items() if name != "id" and has_letters(value))
        yield episode(exchanges)


def episode(exchanges: Iterable[tuple[str, list[str]]]) -> Dialogue:
    """Of posts, each with its responses. The conversation goes on from the first."""
    turns: list[str] = []
    responses, alternatives = [], {}
    for post, labels in exchanges:
        if post.strip() not in _SILENCE:
            turns.append(post)
        if labels and turns:
            responses.append(len(turns))
            if labels[1:]:
                alternatives[len(turns)] = labels[1:]
        turns += labels[:1]
    return Dialogue(turns, responses, alternatives or None)


def _unescaped(text: str) -> str:
    return text.replace("\\n", "\n").replace("\\t", "\t").replace("__PIPE__", "|")
