"""The kinds of model by name, and a trained one as a folder."""

from dataclasses import asdict
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from cueword.core.errors import CuewordError
from cueword.core.files import read_json, write_json
from cueword.models.methods.cwdsv import CWDSV
from cueword.models.methods.dvs2s import DVS2S
from cueword.models.methods.s2sa import S2SA
from cueword.models.methods.s2sa_pmi import S2SAPMI
from cueword.models.seq2seq import Seq2Seq
from cueword.text.arrays import TABLES, save_arrays

KINDS: dict[str, type[Seq2Seq]] = {"s2sa": S2SA, "cwdsv": CWDSV, "s2sa_pmi": S2SAPMI, "dvs2s": DVS2S}
WEIGHTS = "weights.safetensors"


def read_tables(folder: Path) -> dict[str, Tensor]:
    return load_file(folder / TABLES) if (folder / TABLES).exists() else {}


def save_tensors(tensors: dict[str, Tensor], path: Path, metadata: dict[str, str] | None = None) -> None:
    save_arrays({name: tensor.numpy(force=True) for name, tensor in tensors.items()}, path, metadata)


def save_model(model: Seq2Seq, folder: Path) -> None:
    kind = next(name for name, cls in KINDS.items() if type(model) is cls)
    write_json(folder / "model.json", {"kind": kind, "size": model.size, "settings": asdict(model.settings)})
    weights = model.state_dict()
    save_tensors(weights, folder / WEIGHTS)
    if tables := {name: buffer for name, buffer in model.named_buffers() if name not in weights}:
        save_tensors(tables, folder / TABLES)


def load_model(folder: Path, device: torch.device) -> Seq2Seq:
    description = read_json(folder / "model.json")
    if not (kind := KINDS.get(description["kind"])):
        raise CuewordError(f"{folder} is a model of kind {description['kind']}, which this cueword does not have")
    with torch.random.fork_rng([]):  # opening a model leaves the caller's random numbers alone
        model = kind(kind.Settings(**description["settings"]), description["size"], read_tables(folder))
    model.load_state_dict(load_file(folder / WEIGHTS))
    return model.to(device).eval().requires_grad_(False)
