"""Keeps users' text as text, in a terminal, a spreadsheet or Markdown."""

import re

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def visible(text: str) -> str:
    """Control characters are spelt out, since they can drive a terminal, break a table or spoil a workbook."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def spreadsheet_text(text: str) -> str:
    """A space goes before a formula's first sign, so that it stays text in a CSV too."""
    text = visible(text)
    return f" {text}" if text.startswith(tuple("=+-@#＝＋－＠")) else text


def code_span(text: str) -> str:
    """Markdown leaves a code span as it is, while a forge makes links and @mentions even of escaped text."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text or not text else ""
    return fence + padding + visible(text).replace("|", r"\|") + padding + fence


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$]|\b_|_\b", r"\\\g<0>", visible(text))
