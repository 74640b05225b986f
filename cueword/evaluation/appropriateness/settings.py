"""A scorer's settings, its stored description and where its pretrained models are, all without importing torch."""

from dataclasses import dataclass
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.files import read_json
from cueword.core.limits import bounded
from cueword.core.settings import Language, validate
from cueword.evaluation.bert_model import DEFAULT_MODELS, BertSettings, locate_bert, model_checksums

FORMAT_VERSION = 1
DESCRIPTION, HEADS = "scorer.json", "heads.safetensors"
LANGUAGE_MODELS = {"en": ("HuggingFaceTB/SmolLM2-135M", "93efa2f097d58c2a74874c7e644dbc9b0cee75a2")}


@dataclass(frozen=True)
class ScorerSettings:
    model: str = ""
    language_model: str = ""
    pairs: int = bounded(4000, ge=0)


@dataclass(frozen=True)
class Description:
    language: Language
    pairs: int  # of the corpus, that it was adapted on
    weights: dict[str, str]  # each pretrained model's sha256, by its key in the settings
    identity: str  # of what it was made from, since the heads' last bits differ between machines
    format_version: int = FORMAT_VERSION


def read_description(folder: Path) -> Description:
    if not all((folder / name).is_file() for name in (DESCRIPTION, HEADS)):
        raise CuewordError(f"{folder} is not a scorer, which is a folder that holds {DESCRIPTION} and {HEADS}")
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
    folders = [BertSettings(name).folder for name in (settings.model, settings.language_model)]
    return [model_checksums(folder) for folder in folders if folder]


def locate_models(language: Language, settings: ScorerSettings) -> dict[str, Path]:
    """Each model's folder, by its key in the settings. What neither the user nor the cache has is downloaded."""
    folders = {"model": _locate(settings.model or DEFAULT_MODELS[language][0], "model", "bert")}
    if (name := settings.language_model or LANGUAGE_MODELS.get(language, ["none"])[0]) != "none":
        folders["language_model"] = _locate(name, "language_model", "llama")
    return folders


def _locate(name: str, key: str, kind: str) -> Path:
    revision = dict([*DEFAULT_MODELS.values(), *LANGUAGE_MODELS.values()]).get(name, "main")
    folder = locate_bert(BertSettings(name, revision, layers=()), f"appropriateness.{key}")
    config = read_json(folder / "config.json")
    positions = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if config.get("model_type") != kind or positions.get("rope_type", positions.get("type", "default")) != "default":
        like = "bert-base-uncased" if kind == "bert" else "SmolLM2"
        raise CuewordError(f"appropriateness.{key}: {name} must be a model of the same design as {like}")
    return folder.absolute()
