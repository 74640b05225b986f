"""Edits params.yaml in place, and keeps its comments."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from cueword.core.files import write_text


def edit_params(file: Path, changes: Mapping[str, Any]) -> None:
    params = load_editable(file.read_bytes())
    _merge(params, changes)
    write_text(file, as_text(params))


def load_editable(text: bytes) -> CommentedMap:
    params: CommentedMap = _yaml().load(text)
    return params


def as_text(params: CommentedMap) -> str:
    _yaml().dump(params, text := io.StringIO())
    return text.getvalue()


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def _merge(params: CommentedMap, changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if isinstance(value, Mapping):
            if isinstance(params.get(key), CommentedMap):  # a model that the user dropped stays dropped
                _merge(params[key], value)
        elif params.get(key) != value:
            params[key] = _on_one_line(value) if isinstance(value, list) else value
            # ruamel keeps a comment in its old column; column 0 puts it straight after the new value.
            for comment in filter(None, params.ca.items.get(key, [])[2:3]):
                comment.column, comment.value = 0, " " + comment.value.lstrip(" ")


def _on_one_line(values: list[str]) -> CommentedSeq:
    sequence = CommentedSeq(values)
    sequence.fa.set_flow_style()
    return sequence
