"""Has transformers decode one conversation."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
import transformers
from safetensors.torch import load_file
from torch import Tensor

from cueword.core.devices import choose_device, has_bf16
from cueword.core.errors import CuewordError
from cueword.search.pausing import pausing
from cueword.systems.pretrained.network import ADAPTER, load_network, load_text_parts, with_lora
from cueword.systems.pretrained.prompts import Prompter

if TYPE_CHECKING:
    from cueword.systems.pretrained.system import PretrainedSettings

Processor = Callable[[Tensor, Tensor], Tensor]  # from the ids so far and the next token's scores, to other scores


class Generator:
    def __init__(self, folder: Path, settings: PretrainedSettings, device: str, where: str) -> None:
        config, tokenizer = load_text_parts(folder, where)
        self.prompter = Prompter(config, tokenizer, settings, where)
        chosen = choose_device(device)
        network = load_network(folder, config, settings.precision == "bf16" and has_bf16(chosen), where)
        if (folder / ADAPTER).exists():
            network = _adapted(network, load_file(folder / ADAPTER), where)
        self._network = network.to(chosen).eval()
        own = network.generation_config
        ends = {self.prompter.end, tokenizer.eos_token_id, *np.ravel(own.eos_token_id).tolist()}
        self._ends = sorted(ends - {None})
        own.eos_token_id, own.pad_token_id = self._ends, self.prompter.end

    def __call__(self, turns: list[str], settings: PretrainedSettings, n_best: int) -> list[tuple[str, bool]]:
        """Responses, the best first, each with whether it ended before the length limit."""
        source = self.prompter.source(turns, settings.max_length)
        if settings.samples:
            seeds = settings.draw_seeds(turns, n_best)
            return [self._decode(source, settings, 1, _drawing(settings, seed))[0] for seed in seeds]
        found: dict[str, bool] = {}
        for text, finished in self._decode(source, settings, settings.beam, []):
            found.setdefault(text, finished)  # other tokens may spell the same text
        return list(found.items())[:n_best]

    def _decode(
        self, source: list[int], settings: PretrainedSettings, beam: int, processors: list[Processor]
    ) -> list[tuple[str, bool]]:
        start, pauses = len(source) if self.prompter.causal else 1, pausing(count())

        def line_ended(ids: Tensor, scores: Any, **_: Any) -> Tensor:
            next(pauses)
            rows = ids[:, start:].tolist()
            return ids.new_tensor([self.prompter.one_line and self.prompter.response(row)[1] for row in rows]).bool()

        if settings.block_ngram:  # within the response, which may still repeat its post
            blocking: Any = transformers.NoRepeatNGramLogitsProcessor(settings.block_ngram)
            processors = [lambda ids, scores: blocking(ids[:, start:], scores), *processors]
        ids = torch.tensor([source], device=self._network.device)
        rows = self._network.generate(
            input_ids=ids,
            attention_mask=torch.ones_like(ids),
            do_sample=False,
            use_cache=True,
            num_beams=beam,
            num_return_sequences=beam,
            min_new_tokens=settings.min_length,
            max_new_tokens=settings.max_length,
            logits_processor=transformers.LogitsProcessorList(processors),
            stopping_criteria=transformers.StoppingCriteriaList([line_ended]),
        )
        return [self._read(row) for row in rows[:, start:].tolist()]

    def _read(self, ids: list[int]) -> tuple[str, bool]:
        length = next((place for place, index in enumerate(ids) if index in self._ends), len(ids))
        text, line_ended = self.prompter.response(ids[:length])
        return text, line_ended or length < len(ids)


def _drawing(settings: PretrainedSettings, seed: int) -> list[Processor]:
    """With Gumbel noise, the likeliest token is a draw. transformers' own would use torch's shared random numbers."""
    random = np.random.default_rng(seed)
    shaping: list[Any] = [transformers.TemperatureLogitsWarper(float(settings.temperature))]
    shaping += [transformers.TopKLogitsWarper(settings.top_k)] if settings.top_k else []
    shaping += [transformers.TopPLogitsWarper(settings.top_p)] if settings.top_p < 1 else []
    return [*shaping, lambda _, scores: scores + scores.new_tensor(random.gumbel(size=scores.shape))]


def _adapted(network: Any, adapter: dict[str, Tensor], where: str) -> Any:
    rank = next(len(tensor) for name, tensor in adapter.items() if "lora_A" in name)
    with torch.random.fork_rng([]):  # opening a model leaves the caller's random numbers alone
        adapted = with_lora(network, rank, where)
    if adapter.keys() != {name for name, each in adapted.named_parameters() if each.requires_grad}:
        raise CuewordError(f"{where} was fine-tuned with another version of transformers or peft. Build it again")
    adapted.load_state_dict(adapter, strict=False)
    # Merged, it decodes faster. But bf16 would round much of the adapter away.
    return adapted.merge_and_unload() if network.dtype == torch.float32 else adapted.get_base_model()
