"""A Hugging Face model, as it is or fine-tuned. Posts are decoded one by one, so that no padding changes a response."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from cueword.core.errors import CuewordError
from cueword.core.limits import bounded
from cueword.search.pausing import pausing
from cueword.systems.bundle import PRETRAINED, Bundle, copy_parts
from cueword.systems.pretrained.files import CONFIG, model_files
from cueword.systems.pretrained.settings import ModelSettings
from cueword.systems.prompting import DrawSettings
from cueword.systems.system import Request, Response, System

if TYPE_CHECKING:
    from cueword.corpus.turns import Example

_FIXED = ("model", "revision", "prompt", "max_post_length", "precision")


@dataclass(frozen=True)
class PretrainedSettings(ModelSettings, DrawSettings):
    beam: int = bounded(1, ge=1, le=100)
    min_length: int = bounded(1, ge=1)
    max_length: int = bounded(64, ge=2, le=4096)
    block_ngram: int = bounded(3, ge=0)
    top_k: int = bounded(0, ge=0)
    precision: Literal["float32", "bf16"] = "float32"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_length >= self.max_length:
            raise ValueError(f"min_length must be below max_length, {self.max_length}, which counts the end as a step")

    @property
    def samples(self) -> bool:
        return super().samples or (self.top_k > 0 and self.temperature > 0)


class PretrainedSystem(System):
    Settings = PretrainedSettings
    batch_size = 1
    one_process = True  # which holds the one copy of the weights, and uses every core

    def __init__(self, bundle: Bundle, device: str = "auto") -> None:
        from cueword.systems.pretrained.generation import Generator  # torch and transformers take seconds to import

        super().__init__(bundle, device)
        self._generator = Generator(self.folder / PRETRAINED, self.settings, device, str(bundle.folder))
        self.context_turns = self.settings.context_turns

    @classmethod
    def check(cls, settings: PretrainedSettings, where: str) -> None:
        from cueword.systems.pretrained.network import load_text_parts
        from cueword.systems.pretrained.prompts import Prompter

        folder = model_files(settings.model, settings.revision, where)[CONFIG].parent
        Prompter(*load_text_parts(folder, where), settings, where).source([""], settings.max_length)

    @classmethod
    def prepare(cls, examples: Iterator[Example], folder: Path, settings: PretrainedSettings) -> None:
        """A model that was fine-tuned whole is there already. An adapter still needs the model that it adapts."""
        if not (folder / PRETRAINED / CONFIG).exists():
            copy_parts(model_files(settings.model, settings.revision, "systems"), folder / PRETRAINED)

    @classmethod
    def searches_beams(cls, settings: PretrainedSettings) -> bool:
        return settings.beam > 1 and not settings.samples

    def cuts(self, post: str) -> bool:
        return self._generator.prompter.cuts(post, self.settings.max_length)

    def generate(self, request: Request) -> Iterator[Response]:
        settings = request.settings
        for context, post in pausing(zip(request.contexts, request.posts, strict=True)):
            found = self._generator(settings.turns(context, post), settings, request.n_best)
            best, *others = (Response(post, text, finished=whole, columns={"finished": whole}) for text, whole in found)
            yield replace(best, alternatives=others)

    def _settings_with(self, choices: dict[str, Any], n_best: int, cue: str | None) -> Any:
        if fixed := choices.keys() & _FIXED:
            raise CuewordError(f"{min(fixed)} is the bundle's own: change it in params.yaml")
        wider = {"beam": n_best} if isinstance(n_best, int) and n_best > self.settings.beam else {}
        return super()._settings_with(wider | choices, n_best, cue)
