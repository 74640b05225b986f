"""Builds a model by its method's name, and keeps a trained one as a folder."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from cueword.core.errors import CuewordError
from cueword.core.files import read_json, write_json
from cueword.models.backbones import BACKBONES
from cueword.models.methods import METHODS
from cueword.models.methods.base import Method
from cueword.text.arrays import TABLES, save_arrays

FORMAT_VERSION = 2
WEIGHTS = "weights.safetensors"


def build_model(
    method: str, settings: Mapping[str, Any], size: int, tables: Mapping[str, Tensor], where: str
) -> Method:
    BACKBONES.load(settings.get("backbone", "recurrent"), where)  # so that a missing one is told with `where`
    model = METHODS.load(method, where)(settings, size, tables)
    model.name = method
    if unknown := sorted(settings.keys() - _settings_of(model).keys()):
        raise CuewordError(f"{where}: neither its method nor its backbone has the setting {', '.join(unknown)}")
    return model


def read_tables(folder: Path) -> dict[str, Tensor]:
    return load_file(folder / TABLES) if (folder / TABLES).exists() else {}


def save_tensors(tensors: dict[str, Tensor], path: Path, metadata: dict[str, str] | None = None) -> None:
    save_arrays({name: tensor.contiguous().numpy(force=True) for name, tensor in tensors.items()}, path, metadata)


def save_model(model: Method, folder: Path) -> None:
    description = {"method": model.name, "size": model.size, "settings": _settings_of(model)}
    write_json(folder / "model.json", {"format_version": FORMAT_VERSION, **description})
    weights = model.state_dict()
    save_tensors(weights, folder / WEIGHTS)
    if tables := {name: buffer for name, buffer in model.named_buffers(recurse=False) if name not in weights}:
        save_tensors(tables, folder / TABLES)


def load_model(folder: Path, device: torch.device) -> Method:
    description = read_json(folder / "model.json")
    if (version := description.get("format_version", 1)) > FORMAT_VERSION:
        raise CuewordError(f"{folder} has model format {version}, and this cueword reads {FORMAT_VERSION}: upgrade it")
    method, weights = description["method" if version > 1 else "kind"], load_file(folder / WEIGHTS)
    if version == 1:  # it had no backbone to hold these
        moved = ("embedding.", "encoder.", "decoder.")
        weights = {"backbone." * name.startswith(moved) + name: weight for name, weight in weights.items()}
    with torch.random.fork_rng([]):  # opening a model leaves the caller's random numbers alone
        model = build_model(method, description["settings"], description["size"], read_tables(folder), str(folder))
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise CuewordError(f"{folder} was trained with another version of its method or backbone. {error}") from None
    return model.to(device).eval().requires_grad_(False)


def _settings_of(model: Method) -> dict[str, Any]:
    return asdict(model.backbone.settings) | asdict(model.settings)
