"""Finds the BERT model for BERTScore, without importing torch or transformers."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cueword.core.errors import CuewordError, DownloadError
from cueword.core.files import fingerprint, read_json, sha256
from cueword.core.limits import bounded
from cueword.evaluation.catalogue import BERT_LAYERS

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read once, when huggingface_hub is imported

WEIGHTS = "model.safetensors"  # the older pytorch_model.bin is a pickle
TOKENISERS = ("tokenizer.json", "vocab.txt")
FILES = ("config.json", WEIGHTS, *TOKENISERS, "tokenizer_config.json", "special_tokens_map.json")
NEEDED = f"config.json, {WEIGHTS}, tokenizer_config.json, and tokenizer.json or vocab.txt"


@dataclass(frozen=True)
class BertSettings:
    model: str = ""
    revision: str = ""
    layers: tuple[int, ...] = bounded((9, 10, 11, 12), min_length=1)

    def __post_init__(self) -> None:
        if not self.model:
            object.__setattr__(self, "model", "google-bert/bert-base-chinese")
            object.__setattr__(self, "revision", "8f23c25b06e129b6c986331a13d8d025a92cf0ea")
        if len(set(self.layers)) < len(self.layers) or not set(self.layers) <= set(BERT_LAYERS):
            raise ValueError(f"layers must be different numbers from 1 to {BERT_LAYERS[-1]}, not {list(self.layers)}")

    @property
    def folder(self) -> Path | None:
        """The user's own folder, if `model` names one."""
        path = Path(self.model).expanduser()
        return path if path.is_dir() else None

    @property
    def metrics(self) -> list[str]:
        return [f"bertscore_l{layer}" for layer in self.layers]


def locate_bert(settings: BertSettings) -> Path:
    """The model's folder. The network is used only if neither the user nor the cache has it."""
    folder = settings.folder or _fetch(settings)
    if not _is_whole(folder):
        raise CuewordError(f"bertscore.model: {settings.model} must hold {NEEDED}")
    try:
        config = read_json(folder / "config.json")
    except ValueError as error:
        raise CuewordError(f"bertscore.model: {folder / 'config.json'} is not JSON ({error}); fetch it again") from None
    depth = config.get("num_hidden_layers") or config.get("n_layers", 0)  # DistilBERT's name for it
    if max(settings.layers) > depth:
        raise CuewordError(f"bertscore.layers: {settings.model} has {depth} layers, so no layer {max(settings.layers)}")
    return folder


def bert_identity(settings: BertSettings, folder: Path) -> str:
    """What the signature records: the commit of a hub model, or the contents of a local one."""
    if settings.folder:
        return f"local@{fingerprint({name: sha256(folder / name) for name in FILES if (folder / name).is_file()})}"
    return f"{settings.model}@{folder.name}"  # the hub's cache names a snapshot after its commit


def _is_whole(folder: Path) -> bool:
    present = {name for name in FILES if (folder / name).is_file()}
    return {"config.json", WEIGHTS} <= present and not present.isdisjoint(TOKENISERS)


def _fetch(settings: BertSettings) -> Path:
    from huggingface_hub import snapshot_download

    download = partial(snapshot_download, settings.model, revision=settings.revision, allow_patterns=list(FILES))
    for offline in (True, False):
        try:
            folder = Path(download(local_files_only=offline))
        except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it uses
            cause = type(error).__name__
        else:
            if _is_whole(folder):
                return folder
            cause = "files are missing"
    raise DownloadError(
        f"bertscore.model: {settings.model} is not a folder, and its revision {settings.revision} could not be "
        f"downloaded ({cause}).\n"
        "If you changed the model, set bertscore.revision to main. If Hugging Face is out of reach, set "
        f"HF_ENDPOINT to a mirror; or fetch the model's {NEEDED} elsewhere, put them in a folder, and set "
        "bertscore.model to that folder."
    )
