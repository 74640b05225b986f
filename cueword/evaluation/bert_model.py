"""Finds the BERT model for BERTScore, without importing torch or transformers."""

import os
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Literal

from cueword.core.errors import CuewordError, DownloadError
from cueword.core.files import fingerprint, read_json, sha256
from cueword.core.limits import bounded
from cueword.core.settings import Language, language, load

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read once, when huggingface_hub is imported

Precision = Literal["float32", "int8"]  # of a pretrained model's matrix products on a CPU

WEIGHTS = "model.safetensors"  # the older pytorch_model.bin is a pickle
TOKENISERS = ("tokenizer.json", "vocab.txt")
FILES = ("config.json", WEIGHTS, *TOKENISERS, "tokenizer_config.json", "special_tokens_map.json")
NEEDED = f"config.json, {WEIGHTS}, tokenizer_config.json, and tokenizer.json or vocab.txt"
DEFAULT_MODELS = {  # by language; each has 12 layers
    "zh": ("google-bert/bert-base-chinese", "8f23c25b06e129b6c986331a13d8d025a92cf0ea"),
    "en": ("google-bert/bert-base-uncased", "86b5e0934494bd15c9632b12f734a8a67f723594"),
    "other": ("google-bert/bert-base-multilingual-cased", "3f076fdb1ab68d5b2880cb87a0886f315b8146f8"),
}


@dataclass(frozen=True)
class BertSettings:
    model: str = ""
    revision: str = ""
    layers: tuple[int, ...] = bounded((9, 10, 11, 12), min_length=1)
    precision: Precision = "float32"

    def __post_init__(self) -> None:
        if len(set(self.layers)) < len(self.layers) or min(self.layers, default=1) < 1:
            raise ValueError(f"layers must be different numbers from 1 up, not {list(self.layers)}")

    @property
    def folder(self) -> Path | None:
        """The user's own folder, if `model` names one."""
        path = Path(self.model).expanduser()
        return path if self.model and path.is_dir() else None


def bert_settings() -> BertSettings:
    return filled_in(load("bertscore", BertSettings), language())


def filled_in(settings: BertSettings, language: Language) -> BertSettings:
    """With the model and its revision."""
    model = settings.model or DEFAULT_MODELS[language][0]
    return replace(
        settings, model=model, revision=settings.revision or dict(DEFAULT_MODELS.values()).get(model, "main")
    )


def local_bert_files() -> dict[str, str]:
    """For the stage's stamp, since DVC does not watch the user's own model folder."""
    return model_checksums(folder) if (folder := load("bertscore", BertSettings).folder) else {}


def locate_bert(settings: BertSettings, key: str = "bertscore.model") -> Path:
    """The model's folder. The network is used only if neither the user nor the cache has it."""
    folder = settings.folder or _fetch(settings, key)
    if not _is_whole(folder):
        raise CuewordError(f"{key}: {settings.model} must hold {NEEDED}")
    try:
        config = read_json(folder / "config.json")
    except ValueError as error:
        raise CuewordError(f"{key}: {folder / 'config.json'} is not JSON ({error}); fetch it again") from None
    depth = config.get("num_hidden_layers") or config.get("n_layers", 0)  # DistilBERT's name for it
    if max(settings.layers, default=0) > depth:
        raise CuewordError(f"bertscore.layers: {settings.model} has {depth} layers, so no layer {max(settings.layers)}")
    return folder


def bert_identity(settings: BertSettings, folder: Path) -> str:
    """What the signature records: the commit of a hub model, or the contents of a local one."""
    lowered = "" if settings.precision == "float32" else f"+{settings.precision}"
    if settings.folder:
        return f"local@{fingerprint(model_checksums(folder))}{lowered}"
    return f"{settings.model}@{folder.name}{lowered}"  # the hub's cache names a snapshot after its commit


def _is_whole(folder: Path) -> bool:
    present = {name for name in FILES if (folder / name).is_file()}
    return {"config.json", WEIGHTS} <= present and not present.isdisjoint(TOKENISERS)


def model_checksums(folder: Path) -> dict[str, str]:
    paths = [folder.absolute() / name for name in FILES]
    return {path.name: _sha256(path, path.stat().st_size, path.stat().st_ctime_ns) for path in paths if path.is_file()}


@cache
def _sha256(path: Path, *unchanged: int) -> str:
    return sha256(path)


def _fetch(settings: BertSettings, key: str) -> Path:
    from huggingface_hub import list_repo_files, snapshot_download

    download = partial(snapshot_download, settings.model, revision=settings.revision, allow_patterns=list(FILES))
    for offline in (True, False):
        try:
            folder = Path(download(local_files_only=offline))
            if not (offline or _is_whole(folder)):  # given part of a model in the cache, the hub hides its error
                list_repo_files(settings.model, revision=settings.revision)
        except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it uses
            cause = "\n".join(f"{type(each).__name__}: {each}" for each in (error, error.__cause__) if each)
        else:
            if _is_whole(folder):
                return folder
            cause = f"It lacks some of {NEEDED}"
    raise DownloadError(
        f"{key}: {settings.model} is not a folder, and its revision {settings.revision} could not be "
        f"downloaded.\n{cause}\n"
        "If Hugging Face is out of reach, set HF_ENDPOINT to a mirror, and HF_HUB_DISABLE_XET=1, without which the "
        f"weights still come from Hugging Face's own servers. Or fetch the model's {NEEDED} elsewhere, put them in a "
        f"folder, and set {key} to that folder."
    )
