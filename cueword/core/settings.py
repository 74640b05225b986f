"""The one loader of settings: a section of params.yaml in, a validated dataclass out."""

import dataclasses
import json
import os
from collections.abc import Iterable, Mapping
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML, YAMLError

from cueword.core.errors import CuewordError, suggestion

Language = Literal["zh", "en", "other"]

PARAMS = Path("params.yaml")
PARAMS_COPY = "CUEWORD_STAGE_PARAMS"  # the variable that names the copy which a running stage and its workers read


def load[T](section: str, cls: type[T], file: Path = PARAMS) -> T:
    return validate(read_params(file).get(section, {}), cls, section)


def language() -> Language:
    chosen: Language = validate(read_params().get("language", "zh"), Language, "language")  # type: ignore[arg-type]
    return chosen


def read_params(file: Path = PARAMS) -> dict[str, Any]:
    source = Path(os.environ.get(PARAMS_COPY, file)) if file == PARAMS else file
    try:
        params = deepcopy(_parse(source.read_bytes()))
    except YAMLError as error:
        raise CuewordError(f"{file} is not valid YAML: {error}") from None
    if not isinstance(params, dict):
        raise CuewordError(f"{file} must hold sections of keys and values")
    return params


def value_at(params: Any, path: str) -> Any:
    """Under a key such as `models.s2sa`, or None. All of them for ""."""
    for key in filter(None, path.split(".")):
        params = params.get(key) if isinstance(params, dict) else None
    return params


@lru_cache(maxsize=4)
def _parse(text: bytes) -> object:
    return YAML(typ="safe", pure=True).load(text)  # YAML 1.2, as DVC reads it


def validate[T](values: object, cls: type[T], where: str) -> T:
    """Build `cls`, refusing unknown keys, wrong types and values out of range by their full key."""
    try:
        # Strict JSON mode takes a list for a tuple and 1 for 1.0, but not "1" or true for 1.
        return TypeAdapter(cls).validate_json(json.dumps(values, default=str), strict=True, extra="forbid")
    except ValidationError as error:
        faults = [_describe(fault, keys_of(cls), where) for fault in error.errors()]
        raise CuewordError("\n".join(faults)) from None


def refuse_unknown(keys: Iterable[object], known: list[str], prefix: str = "") -> None:
    if faults := [f"{prefix}{key}: unknown key{suggestion(str(key), known)}" for key in keys if key not in known]:
        raise CuewordError("\n".join(faults))


def keys_of(cls: type) -> list[str]:
    return [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []


def _describe(fault: Mapping[str, Any], known: list[str], where: str) -> str:
    key = ".".join([where, *map(str, fault["loc"])])
    if fault["type"] in ("unexpected_keyword_argument", "extra_forbidden"):
        return f"{key}: unknown key{suggestion(str(fault['loc'][-1]), known)}"
    if fault["type"] == "missing":
        return f"{key}: this key is required"
    if fault["type"] == "value_error":
        return f"{key}: {fault['ctx']['error']}"
    return f"{key}: {fault['msg'].replace('Input should', 'must')}, not {fault['input']!r}"
