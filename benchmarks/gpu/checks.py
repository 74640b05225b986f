"""The same work on a device and on the CPU. A check raises if they differ, and otherwise says how near they were."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

import cueword
from benchmarks.models.untrained import PAPER, numbered_vocabulary, untrained
from cueword.core import devices
from cueword.models.batch import Examples
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.text.cues import cue_labels
from cueword.text.ragged import Ragged
from cueword.text.vocabulary import UNK
from cueword.training.callbacks import Callback
from cueword.training.distributed import ProcessGroup
from cueword.training.loop import Run, Trainer
from cueword.training.settings import TrainingSettings

Check = Callable[[], str]

_NARROW = {"embedding": 32, "hidden": 64, "dropout": 0.0}  # a GPU draws other masks
SMALL: dict[str, Any] = PAPER | {
    "size": 1500,
    "recurrent": _NARROW,
    "transformer": _NARROW | {"backbone": "transformer"},
}
_MODELS = ("s2sa", "cwdsv", "cwdsv_enhanced", "s2sa_pmi", "dvs2s", "transformer", "cwdsv_transformer")
_CHOICES: dict[str, dict[str, Any]] = {
    "nucleus": {"top_p": 0.9},
    "distinct openings": {"distinct_openings": True},
    "banned words": {"banned_words": ("2", "3")},
    "a cue": {"forced": (300,)},
    "reranking": {"reranks": True},
}
_CPU = torch.device("cpu")


def model_checks(device: torch.device) -> Iterator[tuple[str, Check]]:
    for name in _MODELS:
        yield f"{name}, gradients", partial(_agree, device, partial(_gradients, name), 1e-3)
        yield f"{name}, beam search", partial(_agree, device, partial(_scores, name), 1e-3, share=0.9)
        yield f"{name}, beam search in bf16", partial(_in_bf16, device, partial(_scores, name), 0.05)
        # DVS2S draws vocabularies as it learns, and a GPU draws others.
        yield f"{name}, training", partial(_agree, device, partial(_losses, name), 0.2 if name == "dvs2s" else 0.02)
        yield f"{name}, training in bf16", partial(_in_bf16, device, partial(_losses, name), 0.2)
    yield "transformer, Muon", partial(_agree, device, partial(_losses, "transformer", optimiser="muon"), 0.05)
    for title, choices in _CHOICES.items():
        yield f"cwdsv, {title}", partial(_agree, device, partial(_scores, "cwdsv", **choices), 1e-3, share=0.9)


def scorer_checks(device: torch.device) -> Iterator[tuple[str, Check]]:
    if not find_spec("transformers"):
        print("skipped the scorers: they need all of cueword's libraries, and their models")
        return
    for language in ("zh", "en"):
        yield f"appropriateness and BERTScore, {language}", partial(_agree, device, partial(_metrics, language), 0.01)


def zipf_texts(count: int, size: int, longest: int, seed: int) -> list[list[int]]:
    random = np.random.default_rng(seed)
    lengths = random.integers(1, longest, count, endpoint=True)
    return [(UNK + (size - UNK) ** random.random(length)).astype(int).tolist() for length in lengths]


@contextmanager
def as_on_a_gpu(device: torch.device) -> Iterator[None]:
    """A CPU then takes the branches that a GPU does."""
    with patch.object(devices, "HOST", "elsewhere") if device == _CPU else nullcontext():
        yield


def _agree(device: torch.device, work: Callable[..., Any], limit: float, share: float = 1, **changes: Any) -> str:
    """Only a `share` of the numbers need agree, where a near tie can send a search another way."""
    expected = np.array(work(_CPU))
    with as_on_a_gpu(device):
        errors = np.abs(np.array(work(device, **changes)) - expected) / np.abs(expected).max()
    if not (error := np.quantile(errors, share, method="lower")) <= limit:
        raise ValueError(f"it differs from the CPU's result by {error:.1e} of the largest value, and may by {limit}")
    return f"within {error:.0e}"


_in_bf16 = partial(_agree, share=0.9, precision="bf16")


def _pairs(count: int, seed: int) -> Examples:
    """Each response repeats its post, which a model soon begins to learn."""
    texts = Ragged.from_lists(zipf_texts(count, SMALL["size"], 9, seed))
    return Examples(texts, texts, cue_labels(texts))


def _gradients(name: str, device: torch.device) -> Any:
    model = untrained(name, SMALL, decoding=False).to(device).train()
    model.log_probs(_pairs(32, 1).batch(np.arange(32), device)).mean().backward()
    gradients = [each.grad.flatten() for each in model.parameters() if each.grad is not None]
    return torch.cat([each / each.abs().max().clamp(min=1e-4) for each in gradients]).numpy(force=True)


def _losses(name: str, device: torch.device, **choices: Any) -> Any:
    """How the validation loss changes in each epoch of a whole run, with its checkpoints."""
    model = untrained(name, SMALL, decoding=False).to(device)
    settings = TrainingSettings(batch_size=32, max_epochs=2, **choices)
    with TemporaryDirectory() as folder:
        run = Run(Path(folder), ProcessGroup(device), Callback())
        (trainer := Trainer(model, _pairs(128, 1), _pairs(32, 2), settings, run)).fit()
    return np.diff([float(record["valid_loss"]) for record in trainer.progress.history])


def _scores(name: str, device: torch.device, forced: Any = (), reranks: bool = False, **choices: Any) -> list[float]:
    """Of each post's response. With random weights, another response has another score."""
    model = untrained(name, SMALL, decoding=False).to(device).eval().requires_grad_(False)
    reverse = untrained("s2sa", SMALL, decoding=False).to(device).eval().requires_grad_(False) if reranks else None
    settings = SearchSettings(beam=4, min_length=3, max_length=10, **choices)
    respond = Responder(model, numbered_vocabulary(SMALL["size"]), settings, reverse, forced)
    return [best.score for best, *_ in respond(zipf_texts(20, SMALL["size"], 9, seed=3))]


def _metrics(language: Any, device: torch.device) -> list[float]:
    """Through `cueword.score`, on the first exchanges of the starter corpus in that language."""
    from ruamel.yaml import YAML

    corpus = Path(str(find_spec("chatterbot_corpus").origin)).with_name("data")  # type: ignore[union-attr]
    file = corpus / {"zh": "chinese", "en": "english"}[language] / "conversations.yml"
    pairs = [{"post": turns[0], "response": turns[1]} for turns in YAML(typ="safe").load(file)["conversations"][:6]]
    with TemporaryDirectory() as folder:
        (test := Path(folder, "test.jsonl")).write_text("\n".join(map(json.dumps, pairs)))
        result = cueword.score(
            test,
            {"shifted": [pair["response"] for pair in pairs[1:] + pairs[:1]]},
            metrics=["appropriateness", "bertscore"],
            language=language,
            settings={"runtime": {"device": device.type, "workers": 1}},
        )
    return [value for values in result.scores["shifted"].values() for value in values]
