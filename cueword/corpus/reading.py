"""Recognises a file's layout, and reads it as dialogues."""

import re
import traceback
from collections.abc import Iterator
from inspect import getfile
from itertools import chain, islice
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.registry import is_plugin
from cueword.corpus.columns import NAME_THEM
from cueword.corpus.dialogue import Dialogue
from cueword.corpus.junk import junk_in
from cueword.corpus.layout import Layout
from cueword.corpus.layouts import LAYOUTS
from cueword.corpus.layouts.parallel import Parallel
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.streams import Document, refusal

Source = tuple[Path] | tuple[Path, Path]  # one file, or a file of posts and a file of responses

_SAMPLE_DIALOGUES = 200
_BINARY = ("parquet", "xlsx")  # no layout of text can read these, so they need not be named
_ONE_COLUMN = (
    "it has one column, so no post has a response. Separate the two with a tab, put blank lines between dialogues, "
    "or give parallel files together, named alike but for `post` and `response`"
)
# By its first bytes, what no layout reads and some would misread.
_FOREIGN = {
    rb"\xd0\xcf\x11\xe0": "this is Excel's old format, or has a password. Save it as xlsx or CSV",
    rb"(?s).{257}ustar|Rar!|7z\xbc\xaf|\x28\xb5\x2f\xfd": "this kind of archive is not read. Unpack it",
    rb"(?i)\W{0,8}<(\?xml|!doctype|html|aiml)|%PDF-|\{\\rtf": "this is a web page, XML or a document, not a corpus",
    rb"version https://git-lfs": "this only points to the file. Fetch it with `git lfs pull`",
    rb"[\s\[]*[\[{]\s*u?'[^\n]*'\s*[,:]": "it holds Python's text for lists or dictionaries. Save it with json.dump",
    rb"[^\n]* \+\+\+\$\+\+\+ ": "this is the Cornell corpus, whose movie_conversations.txt groups the lines of "
    "movie_lines.txt. Join the two, with a list of turns on each line of JSON",
}


class Reading:
    """The dialogues of a source. Each pass over it reads the file afresh."""

    def __init__(self, source: Source, settings: CorpusSettings) -> None:
        self.source, self.settings = source, settings
        self._documents = [Document(path, settings.encoding) for path in source]
        self._name, self._layout = self._start()

    def __iter__(self) -> Iterator[Dialogue]:
        """A lone turn comes with an empty response, so that it is counted."""
        self._name, self._layout = self._start()
        if not (layout := self._layout):
            raise refusal(self.source[0], None, _ONE_COLUMN)
        dialogues = _guarded(layout) if is_plugin(self._name) else layout.dialogues()
        sample = list(islice(dialogues, _SAMPLE_DIALOGUES))
        if not self.settings.post_column and not is_plugin(self._name):
            guessed = all(name.startswith(("column ", "every ")) for name in layout.columns.values())
            if cause := junk_in(sample, guessed):
                raise refusal(self.source[0], None, f"{cause}. {NAME_THEM}, or put texts in place of ids")
        found = False
        for dialogue in chain(sample, dialogues):
            if len(turns := dialogue.turns) < 2 and not dialogue.alternatives:
                dialogue = Dialogue([*turns, "", ""][:2], id=dialogue.id, split=dialogue.split)
            if turns and (turns[0].strip() or any(map(str.strip, turns))):
                found = found or any(text.strip() and turns[at - 1].strip() for at, text in dialogue.replies())
                yield dialogue
        if not found:
            left_out = "".join(f" Left out: {count:,} {what}." for what, count in (+layout.left_out).items())
            raise refusal(self.source[0], None, f"it holds no pairs: it is empty, or no post has a response.{left_out}")

    @property
    def has_one_column(self) -> bool:
        return self._layout is None

    def describe(self) -> str:
        """How it was read, in a line. Complete once a pass has ended."""
        assert self._layout
        layout, parts = self._layout, [f"layout {self._name}"]
        if self._name not in _BINARY and not is_plugin(self._name):
            parts.append(f"encoding {' and '.join(dict.fromkeys(each.encoding for each in self._documents))}")
        if layout.columns:
            parts.append("columns " + ", ".join(f"{name.strip()} ({part})" for part, name in layout.columns.items()))
        if layout.unread:
            names = sorted(layout.unread)
            parts.append(f"text left unread in {', '.join(names[:12])}{' and others' * (len(names) > 12)}")
        if left_out := +layout.left_out:
            parts.append("left out " + ", ".join(f"{what}: {count:,}" for what, count in left_out.items()))
        return f"{' and '.join(map(str, self.source))}: {'; '.join(parts)}"

    def _start(self) -> tuple[str, Layout | None]:
        document, named = self._documents[0], self.settings.layout
        if len(self._documents) == 2:
            return "parallel", Parallel(document, self._documents[1], self.settings)
        if is_plugin(named):
            return named, LAYOUTS.load(named, "corpus.layout")(document, self.settings)
        refuse_foreign(document)
        for name in LAYOUTS.built_in if named == "auto" else (*_BINARY, named):
            layout = LAYOUTS.load(name, "corpus.layout")(document, self.settings)
            if name == named or layout.recognises():
                return name, layout
        return "", None


def refuse_foreign(document: Document) -> None:
    for start, cause in _FOREIGN.items():
        if re.match(start, document.head):
            raise refusal(document, None, cause)


def _guarded(layout: Layout) -> Iterator[Dialogue]:
    """Tells a plug-in's author what is wrong, and where."""
    code, name = getfile(type(layout)), type(layout).__name__
    try:
        for dialogue in layout.dialogues():
            if not isinstance(dialogue, Dialogue) or isinstance(dialogue.turns, str):
                raise refusal(code, None, f"{name} must yield Dialogue([turn, turn]), not {repr(dialogue)[:60]}")
            replies = list(dialogue.replies())
            if not all(isinstance(text, str) for text in (*dialogue.turns, *(text for _, text in replies))):
                raise refusal(code, None, f"{name} must give each turn as a str, not {repr(dialogue.turns)[:60]}")
            if not all(0 < place <= len(dialogue.turns) for place, _ in replies):
                raise refusal(code, None, f"{name} gave a response a place with no turn before it")
            if dialogue.split not in ("", "train", "valid", "test"):
                raise refusal(code, None, f"{name} must give train, valid or test as a split, not {dialogue.split!r}")
            yield dialogue
    except CuewordError:
        raise
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == code]
        cause = f"{type(error).__name__}: {error}, while reading {layout.document}"
        raise refusal(code, lines[-1] if lines else None, cause) from None
