"""The key of a round of sheets: whose each row is, and which systems gave its response. Raters never see it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.files import fingerprint, read_json, write_json

KEY_VERSION = 2
SHEET_VERSION = 1  # it starts every code, so that it survives being saved as CSV
ANY_CONTEXT = "any"


@dataclass(frozen=True)
class Item:
    """One response to one post, for one rater."""

    code: str
    rater: str
    sheet: str
    post: str
    response: str
    systems: list[str]  # when it was handed out. Scores go by the text, whichever systems say it later
    context: list[str] | None = None  # None in keys of format 1, whose ratings count whatever came before the post


def item_code(rater: str, post: str, response: str, context: Sequence[str] = ()) -> str:
    """It starts with a letter, so no spreadsheet takes it for a number or a date."""
    return f"v{SHEET_VERSION}-{fingerprint(rater, post, response, *context)[:12]}"


def context_code(context: Sequence[str] | None) -> str:
    return ANY_CONTEXT if context is None else fingerprint(*context)


def write_key(path: Path, items: Iterable[Item]) -> None:
    write_json(path, {"format_version": KEY_VERSION, "items": list(map(asdict, items))})


def read_keys(folder: Path) -> dict[str, Item]:
    """Everything that was ever handed out, by its code."""
    items: dict[str, Item] = {}
    for path in sorted(folder.glob("key-*.json")):
        try:
            key = read_json(path)
            require_version(path, key["format_version"], KEY_VERSION)
            items = {item["code"]: Item(**item) for item in key["items"]} | items
        except ValueError, KeyError, TypeError:
            raise CuewordError(f"{path} is damaged. Restore it with `dvc checkout --force {path}`") from None
    return items


def require_version(source: object, version: int, newest: int) -> None:
    if version > newest:
        raise CuewordError(f"{source} has format version {version}, and this cueword reads {newest}; upgrade")
