"""Finds a pretrained model's files, and takes only those that hold data."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from cueword.core.errors import CuewordError, DownloadError
from cueword.core.files import fingerprint, read_json, sha256, write_json

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read once, when huggingface_hub is imported
os.environ.setdefault("USE_HUB_KERNELS", "NO")  # some designs would fetch compiled code

CONFIG, INDEX = "config.json", "model.safetensors.index.json"
_WEIGHTS = "model*.safetensors"
_WANTED = (
    *(CONFIG, INDEX, _WEIGHTS, "generation_config.json", "chat_template.jinja", "LICENSE", "LICENSE.txt"),
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.json", "vocab.txt", "merges.txt", "*.model", "*.spm"),
)


def model_files(model: str, revision: str, where: str) -> dict[str, Path]:
    """By name, all in one folder. The network is used only for what neither the user nor the cache has."""
    if folder := local_folder(model):
        if revision:
            raise CuewordError(f"{where}.revision: {model} is a folder, which has no revisions")
        return {name: folder / name for name in _wanted([path.name for path in folder.iterdir()], model, where)}
    from huggingface_hub import hf_hub_download, list_repo_files, model_info

    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", model):
        raise CuewordError(f"{where}.model: {model} is neither a folder nor a Hugging Face name")
    if not re.fullmatch(r"[0-9a-f]{40}", revision):
        with _downloading(model, where):
            commit = model_info(model, revision=revision or None).sha
        raise CuewordError(
            f"{where}.revision: must be a whole commit, so that the model cannot change. "
            f"For {model} as it is today, write revision: {commit}"
        )
    # A commit's list of files never changes. Without it, a model that is partly downloaded would pass for whole.
    if not (listing := user_cache_path("cueword") / "pretrained" / f"{fingerprint(model, revision)}.json").exists():
        with _downloading(model, where):
            write_json(listing, list_repo_files(model, revision=revision))
    names = _wanted(read_json(listing), model, where)
    with _downloading(model, where):
        return {name: Path(hf_hub_download(model, name, revision=revision)) for name in names}


def local_folder(model: object) -> Path | None:
    return path if isinstance(model, str) and model and (path := Path(model).expanduser()).is_dir() else None


def local_checksums(model: object) -> dict[str, str]:
    """Of the user's own model folder, which DVC does not watch."""
    paths = sorted(folder.iterdir()) if (folder := local_folder(model)) else []
    return {path.name: sha256(path) for path in paths if _is_wanted(path.name)}


def require_only_data(folder: Path, where: str) -> None:
    """transformers would follow these to a pickle, or to the Hub for another model or for compiled kernels."""
    config = read_json(folder / CONFIG)
    shards = [*read_json(folder / INDEX)["weight_map"].values()] if (folder / INDEX).exists() else []
    if not all(fnmatchcase(name, _WEIGHTS) for name in [*shards, config.get("transformers_weights", _WEIGHTS)]):
        raise CuewordError(f"{where}: the model names weights that are not {_WEIGHTS}, and no other kind is opened")
    if (folder / "adapter_config.json").exists():
        raise CuewordError(f"{where}: the model is an adapter for another. Merge the two, and name that folder")
    quantised = "quantization_config" in config and find_spec("kernels")
    if quantised or re.search(r'implementation\w*": (\{[^}]*|"[^"]*)/', json.dumps(config)):
        raise CuewordError(f"{where}: the model's {CONFIG} asks for kernels from the Hub, and no remote code is run")


def require_peft(where: str) -> Any:
    try:
        return import_module("peft")  # by name, so that it is in the stamps of only those stages that use it
    except ImportError:
        raise CuewordError(
            f"{where}: LoRA needs the extra `pretrained`. "
            "In cueword's folder, run: pip install --constraint constraints.txt '.[pretrained]'"
        ) from None


def _is_wanted(name: str) -> bool:
    return "/" not in name and any(fnmatchcase(name, pattern) for pattern in _WANTED)


def _wanted(names: list[str], model: str, where: str) -> list[str]:
    if CONFIG not in names or {"model.safetensors", INDEX}.isdisjoint(names):
        raise CuewordError(
            f"{where}.model: {model} must hold {CONFIG} and model.safetensors, or its shards. "
            "A pytorch_model.bin is a pickle, which can run code, and is not opened"
        )
    return sorted(filter(_is_wanted, names))


@contextmanager
def _downloading(model: str, where: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it uses
        raise DownloadError(
            f"{where}.model: {model} is not a folder or an entry of `finetuned`, and could not be downloaded.\n"
            f"{type(error).__name__}: {error}\n"
            "A gated model needs HF_TOKEN. If Hugging Face is out of reach, set HF_ENDPOINT to a mirror, and "
            "HF_HUB_DISABLE_XET=1. Or fetch the model elsewhere, and name its folder."
        ) from None
