"""The fixed tables that a kind of model takes from its labelling stage."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import save_file

from cueword.core.errors import CuewordError

TABLES = "tables.safetensors"


def save_arrays(arrays: dict[str, NDArray[Any]], path: Path, metadata: dict[str, str] | None = None) -> None:
    path.touch()
    usual = path.stat().st_mode  # safetensors makes a file that only its owner can read
    try:
        save_file(arrays, path, metadata)
    except SafetensorError as error:  # a full disk, usually
        raise CuewordError(f"could not write {path}: {error}") from None
    path.chmod(usual)
