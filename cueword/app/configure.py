"""Edits params.yaml in place, comments kept, and puts a corpus under DVC."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from cueword.app.workspace import DATA, open_project
from cueword.corpus.fetch import fetch
from cueword.errors import CuewordError
from cueword.files import write_text
from cueword.settings import PARAMS, read_params

PRESETS = Path(__file__).with_name("presets.yaml")


def configure(preset: str | None, sources: Mapping[str, Sequence[str]]) -> None:
    """`sources` has the files or URLs for each key of the `corpus` section. Any at all replace the old corpus."""
    changes = preset_values(preset) if preset else {}
    with open_project() as repo:
        read_params()  # refuse a broken file before anything is copied
        if any(sources.values()):
            copies = {key: [fetch(source, DATA / "raw") for source in given] for key, given in sources.items()}
            repo.add([str(path) for paths in copies.values() for path in paths])
            changes["corpus"] = {key: [path.name for path in paths] for key, paths in copies.items()}
        edit_params(PARAMS, changes)
    print(f"Updated {PARAMS}. Next: dvc repro")


def preset_values(name: str) -> dict[str, Any]:
    presets = read_params(PRESETS)
    if name not in presets:
        raise CuewordError(f"the preset must be one of {', '.join(presets)}, not {name!r}")
    return dict(presets[name])


def edit_params(file: Path, changes: Mapping[str, Any]) -> None:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    params, text = yaml.load(file), io.StringIO()
    _merge(params, changes)
    yaml.dump(params, text)
    write_text(file, text.getvalue())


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
