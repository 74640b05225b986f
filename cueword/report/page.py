"""Fills the templates: the whole report as one HTML file, and its numbers as Markdown."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from cueword.core.escaping import code_span, markdown_text
from cueword.report.contents import Report
from cueword.report.controls import control_lines
from cueword.report.formats import markdown_grid
from cueword.report.table import MARKS

_FORMATS = {
    "csv": ("CSV", "text/csv"),
    "md": ("Markdown", "text/markdown"),
    "tex": ("LaTeX", "application/x-tex"),
    "pdf": ("PDF", "application/pdf"),
    "svg": ("SVG", "image/svg+xml"),
}


def to_summary(report: Report) -> str:
    return _environment(report).get_template("summary.md").render()


def to_page(
    report: Report,
    posts: Mapping[str, Any] | None,
    rating_faults: Sequence[Mapping[str, Any]] = (),
    checks: Mapping[str, Any] | None = None,
) -> str:
    """`posts` is what `browsable` gives, and `checks` is what each stage validated."""
    links: dict[str, list[tuple[str, str, str]]] = {}
    for name, content in report.files.items():
        label, kind = _FORMATS[PurePath(name).suffix[1:]]
        links.setdefault(PurePath(name).stem, []).append((label, name, f"data:{kind};base64,{_base64(content)}"))
    environment, scores = _environment(report), report.scores
    environment.globals |= {"links": links, "lines": scores.about.systems | control_lines(scores)}
    script = environment.get_template("page.js").render()
    return environment.get_template("index.html").render(
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        posts=posts,
        rating_faults=[*rating_faults, *(scores.agreement or {}).get("unmatched", ())],
        checks=checks,
    )


def _base64(content: bytes) -> str:
    return b64encode(content).decode()


def _environment(report: Report) -> Environment:
    environment = Environment(
        loader=PackageLoader("cueword.report"),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(code=code_span, plain=markdown_text, grid=markdown_grid, thousands="{:,}".format)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.globals |= {"report": report, "scores": report.scores, "verdict": report.verdict, "marks": MARKS}
    return environment
