"""The one loader of settings: a section of params.yaml in, a validated dataclass out."""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML, YAMLError

from cueword.errors import CuewordError

T = TypeVar("T")

PARAMS = Path("params.yaml")


def load(section: str, cls: type[T], file: Path = PARAMS) -> T:
    return validate(read_params(file).get(section, {}), cls, section)


def table_entry(section: str, name: str) -> dict[str, Any]:
    """One entry of a table such as `models`, which its reader completes and validates."""
    table = read_params().get(section)
    if not isinstance(table, dict) or name not in table:
        raise CuewordError(f"{section}: there is no entry named {name}{suggestion(name, table or ())}")
    if not isinstance(table[name], dict):
        raise CuewordError(f"{section}.{name}: must hold keys and values")
    return dict(table[name])


def read_params(file: Path = PARAMS) -> dict[str, Any]:
    try:
        params = YAML(typ="safe", pure=True).load(file)  # YAML 1.2, as DVC reads it
    except YAMLError as error:
        raise CuewordError(f"{file} is not valid YAML: {error}") from None
    if not isinstance(params, dict):
        raise CuewordError(f"{file} must hold sections of keys and values")
    return params


def validate(values: object, cls: type[T], where: str) -> T:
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


def suggestion(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name, list(known), n=1)
    return f"; did you mean {close[0]}?" if close else ""


def _describe(fault: Mapping[str, Any], known: list[str], where: str) -> str:
    key = ".".join([where, *map(str, fault["loc"])])
    if fault["type"] in ("unexpected_keyword_argument", "extra_forbidden"):
        return f"{key}: unknown key{suggestion(str(fault['loc'][-1]), known)}"
    if fault["type"] == "missing":
        return f"{key}: this key is required"
    if fault["type"] == "value_error":
        return f"{key}: {fault['ctx']['error']}"
    return f"{key}: {fault['msg'].replace('Input should', 'must')}, not {fault['input']!r}"
