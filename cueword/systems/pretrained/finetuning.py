"""Fine-tunes a pretrained model on the responses of the training split.

transformers' Trainer is not used, since its checkpoints are pickles.
"""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from cueword.core.devices import choose_device, has_bf16, keep_freed_memory
from cueword.core.errors import CuewordError, note
from cueword.core.runtime import RuntimeSettings
from cueword.core.tables import split_file
from cueword.corpus.turns import Links, read_column
from cueword.models.storage import save_tensors
from cueword.systems.pretrained.network import ADAPTER, load_network, load_text_parts, with_lora
from cueword.systems.pretrained.prompts import Prompter
from cueword.systems.pretrained.settings import FinetuningSettings
from cueword.training.checkpoint import Checkpoint, Progress, Record

_WARM_UP = 0.05  # of the steps; the rate then falls in a straight line
_VALID_PAIRS = 1000
_IGNORED = -100  # the label that transformers leaves out of the loss

Example = tuple[list[int], list[int]]  # a source and its target


class Examples:
    """A split's texts, which become ids only when a batch needs them."""

    def __init__(self, path: Path, prompter: Prompter, settings: FinetuningSettings) -> None:
        self._links, self._texts = Links.read(path), read_column(path, "text")
        self._prompter, self._settings = prompter, settings

    def __len__(self) -> int:
        return len(self._links.posts)

    def __getitem__(self, index: int) -> Example:
        post = self._links.posts.item(index)
        rows = (*self._links.context(post), post, self._links.first_response + index)
        *context, text, response = (self._texts[row].as_py() for row in rows)
        return self._prompter.example(self._settings.turns(context, text), response)


class Finetuner:
    def __init__(self, base: Path, settings: FinetuningSettings, seed: int, runtime: RuntimeSettings, where: str):
        self.settings, self.seed, self.runtime, self.where = settings, seed, runtime, where
        config, tokenizer = load_text_parts(base, where)
        self.prompter, self.device = Prompter(config, tokenizer, settings, where), choose_device(runtime.device)
        self.bf16 = settings.precision == "bf16" and has_bf16(self.device)
        # Weights that are trained stay in float32, where small steps are not rounded away.
        network = load_network(base, config, self.bf16 and settings.lora_rank > 0, where)
        torch.manual_seed(seed)
        self.network = (with_lora(network, settings.lora_rank, where) if settings.lora_rank else network).to(
            self.device
        )
        self.weights = {name: each for name, each in self.network.named_parameters() if each.requires_grad}
        self.optimiser = torch.optim.AdamW(self.weights.values(), weight_decay=0, fused=True)
        self.progress = Progress()
        self.best: dict[str, Tensor] = {}

    def fit(self, pairs: Path, checkpoints: Path) -> list[Record]:
        """Leave the weights with the lowest validation loss in the network. Gives each validation."""
        saved = Checkpoint.load(checkpoints)
        if saved and not saved.weights:
            print(f"{self.where}: seed {self.seed} is fine-tuned already")
            self.progress, self.best = saved.progress, saved.best_weights
        else:
            train, valid = (
                Examples(split_file(pairs, each), self.prompter, self.settings) for each in ("train", "valid")
            )
            if saved:
                self._resume(saved)
            try:
                self._train(
                    train, [valid[at] for at in range(0, len(valid), -(-len(valid) // _VALID_PAIRS))], checkpoints
                )
            except torch.OutOfMemoryError:
                remedy = "Lower micro_batch_size, or set lora_rank and precision: bf16"
                raise CuewordError(f"{self.where}: the GPU's memory ran out. {remedy}") from None
            Checkpoint(self.progress, {}, self.best, {}).save(checkpoints)  # so that adding a seed repeats no other
        self.network.load_state_dict(self.best, strict=False)
        if not any(record["best"] for record in self.progress.history[1:]):
            note(f"{self.where}: no step lowered validation loss, so the model stays as it was. Lower learning_rate")
        return self.progress.history

    def save(self, folder: Path) -> None:
        if self.settings.lora_rank:
            save_tensors(self.best, folder / ADAPTER)
        else:
            self.network.save_pretrained(folder)
            self.prompter.tokenizer.save_pretrained(folder)

    def _train(self, train: Examples, valid: list[Example], checkpoints: Path) -> None:
        keep_freed_memory()
        settings, progress, size = self.settings, self.progress, self.settings.batch_size
        batches = math.ceil(len(train) / size)
        steps, saved_at = min(batches * settings.max_epochs, settings.max_steps or 2**63), time.monotonic()
        if not progress.history:
            self._validate(valid, 0)
        with tqdm(desc=self.where, total=steps, initial=progress.step, unit=" steps") as bar:
            for epoch in range(progress.step // batches, math.ceil(steps / batches)):
                order = np.random.default_rng([self.seed, epoch]).permutation(len(train))
                while progress.step < min(steps, (epoch + 1) * batches):
                    if time.monotonic() - saved_at >= self.runtime.checkpoint_seconds:
                        self._checkpoint().save(checkpoints)
                        saved_at = time.monotonic()
                    rows = order[progress.step % batches * size :][:size].tolist()
                    share = min((progress.step + 1) / math.ceil(_WARM_UP * steps), 1 - progress.step / steps)
                    self._step([train[row] for row in rows], settings.peak_rate * share)
                    bar.set_postfix(loss=f"{progress.train_loss:.3f}", refresh=False)
                    bar.update()
                self._validate(valid, epoch + 1)

    def _step(self, batch: list[Example], rate: float) -> None:
        progress, tokens = self.progress, sum(len(target) for _, target in batch)
        torch.manual_seed(int(np.random.SeedSequence([self.seed, progress.step]).generate_state(1)[0]))  # for dropout
        self.network.train()
        total = 0.0
        for part in self._micro_batches(batch):
            ((loss := self._loss(part)) / tokens).backward()
            total += loss.item()
        norm = torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0).item()
        if not math.isfinite(total + norm):
            raise CuewordError(f"{self.where}: fine-tuning diverged at step {progress.step + 1}. Lower learning_rate")
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()
        self.optimiser.zero_grad()
        progress.step += 1
        progress.loss_sum, progress.terms = progress.loss_sum + total, progress.terms + tokens

    @torch.no_grad()
    def _validate(self, valid: list[Example], epoch: int) -> None:
        progress = self.progress
        self.network.eval()
        parts = tqdm(self._micro_batches(valid), "validating", delay=2, leave=False)
        loss = sum(self._loss(part).item() for part in parts) / sum(len(target) for _, target in valid)
        best = all(loss < earlier["valid_loss"] for earlier in progress.history)
        record: Record = {"epoch": epoch, "step": progress.step, "valid_loss": loss, "best": best}
        progress.history.append(record | ({"train_loss": progress.train_loss} if progress.terms else {}))
        progress.loss_sum, progress.terms = 0.0, 0
        if best:
            self.best = {name: each.detach().to("cpu", copy=True) for name, each in self.weights.items()}
        tqdm.write(f"{self.where}: validation loss {loss:.3f} at step {progress.step}")

    def _micro_batches(self, examples: list[Example]) -> list[list[Example]]:
        """Of like lengths, so that little is padding."""
        examples, size = sorted(examples, key=lambda each: sum(map(len, each))), self.settings.micro_batch_size
        return [examples[start : start + size] for start in range(0, len(examples), size)]

    def _loss(self, examples: list[Example]) -> Tensor:
        """Summed over the responses' tokens."""
        if self.prompter.causal:
            examples = [(source + target, [_IGNORED] * len(source) + target) for source, target in examples]
        inputs, labels = zip(*examples, strict=True)

        def padded(rows: Any, filler: int) -> Tensor:
            tensors = [torch.tensor(row) for row in rows]
            return torch.nn.utils.rnn.pad_sequence(tensors, True, filler).to(self.device)

        targets = padded(labels, _IGNORED)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            logits = self.network(
                input_ids=padded(inputs, self.prompter.end),
                attention_mask=padded([[1] * len(row) for row in inputs], 0),
                use_cache=False,
                **({} if self.prompter.causal else {"labels": targets}),  # from which it makes the decoder's inputs
            ).logits
        if self.prompter.causal:
            logits, targets = logits[:, :-1], targets[:, 1:]
        scored = targets != _IGNORED
        return torch.nn.functional.cross_entropy(logits[scored].float(), targets[scored], reduction="sum")

    def _checkpoint(self) -> Checkpoint:
        state = self.optimiser.state_dict()["state"]
        moments = {f"{index}/{name}": tensor for index, named in state.items() for name, tensor in named.items()}
        return Checkpoint(self.progress, dict(self.weights), self.best, moments)

    def _resume(self, saved: Checkpoint) -> None:
        print(f"{self.where}: going on from step {saved.progress.step}")
        self.progress, self.best = saved.progress, saved.best_weights
        self.network.load_state_dict(saved.weights, strict=False)
        state: dict[int, dict[str, Tensor]] = {}
        for key, tensor in saved.moments.items():
            index, name = key.split("/")
            state.setdefault(int(index), {})[name] = tensor
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": state})
        saved.weights.clear()  # they are in the network now
