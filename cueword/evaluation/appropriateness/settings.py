"""A scorer's settings, its stored description and where its pretrained models are, all without importing torch."""

from dataclasses import dataclass
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.files import read_json
from cueword.core.limits import bounded
from cueword.core.settings import Language, validate
from cueword.evaluation.bert_model import DEFAULT_MODELS, BertSettings, Precision, locate_bert, model_checksums

FORMAT_VERSION = 3  # part of every identity: raise it with any change to this package that changes scores
DESCRIPTION, LEARNT = "scorer.json", "weights.safetensors"
_ENGLISH = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_MULTILINGUAL = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
MODELS = {  # by their key in the settings, then by language: a name and its revision
    "model": DEFAULT_MODELS,
    "sentence_model": {"en": _ENGLISH, "zh": _MULTILINGUAL, "other": _MULTILINGUAL},
    "language_model": {"en": ("HuggingFaceTB/SmolLM2-135M", "93efa2f097d58c2a74874c7e644dbc9b0cee75a2")},
}


@dataclass(frozen=True)
class ScorerSettings:
    model: str = ""
    sentence_model: str = ""
    language_model: str = ""
    pairs: int = bounded(2000, ge=0)
    precision: Precision = "int8"


@dataclass(frozen=True)
class Description:
    language: Language
    pairs: int  # of the corpus, that it was adapted on
    weights: dict[str, str]  # each pretrained model's sha256, by its key in the settings
    identity: str  # of what it was made from, since the heads' last bits differ between machines
    precision: Precision = "float32"
    format_version: int = FORMAT_VERSION


def read_description(folder: Path) -> Description:
    if not all((folder / name).is_file() for name in (DESCRIPTION, LEARNT)):
        raise CuewordError(f"{folder} is not a scorer, which is a folder that holds {DESCRIPTION} and {LEARNT}")
    try:
        stored = dict(read_json(folder / DESCRIPTION))
    except (ValueError, TypeError) as error:
        raise CuewordError(f"{folder / DESCRIPTION} is damaged ({error}); adapt the scorer again") from None
    if (version := stored.get("format_version")) != FORMAT_VERSION:
        raise CuewordError(
            f"{folder} holds a scorer of format {version}, and this cueword reads {FORMAT_VERSION}. "
            "Adapt it again, or use the cueword that made it"
        )
    return validate(stored, Description, str(folder / DESCRIPTION))


def local_model_files(settings: ScorerSettings) -> list[dict[str, str]]:
    """For the stage's stamp, since DVC does not watch the user's own model folders."""
    folders = [BertSettings(name).folder for name in (getattr(settings, key) for key in MODELS)]
    return [model_checksums(folder) for folder in folders if folder]


def locate_models(language: Language, settings: ScorerSettings) -> dict[str, Path]:
    """Each model's folder, by its key in the settings. What neither the user nor the cache has is downloaded."""
    names = {key: getattr(settings, key) or known.get(language, ["none"])[0] for key, known in MODELS.items()}
    return {key: _locate(name, key) for key, name in names.items() if name != "none" or key == "model"}


def _locate(name: str, key: str) -> Path:
    revision = dict(MODELS[key].values()).get(name, "main")
    folder = locate_bert(BertSettings(name, revision, layers=()), f"appropriateness.{key}")
    config = read_json(folder / "config.json")
    kind, like = ("llama", "SmolLM2") if key == "language_model" else ("bert", "BERT")
    positions = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if config.get("model_type") != kind or positions.get("rope_type", positions.get("type", "default")) != "default":
        raise CuewordError(f"appropriateness.{key}: {name} must be a model of the same design as {like}")
    return folder.absolute()
