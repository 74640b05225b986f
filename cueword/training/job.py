"""One model's training from folders of ids to a folder of weights, on any machine that has torch."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import torch

from cueword.core.errors import CuewordError, note
from cueword.core.files import checksums, fingerprint, publishing_folder, read_json, sha256, write_json
from cueword.core.resuming import PLANS
from cueword.core.stamps import Stamp, stamp
from cueword.core.tables import row_count
from cueword.models.backbones import BACKBONES
from cueword.models.methods import METHODS
from cueword.models.storage import WEIGHTS, build_model, read_tables, save_model
from cueword.training.batches import read_examples
from cueword.training.checkpoint import Record
from cueword.training.initialise import initialise
from cueword.training.loop import Run, Trainer
from cueword.training.planning import planned_steps, read_plan
from cueword.training.settings import TrainingSettings

JOB, PROVENANCE = "job.json", "training.json"
_BLOWN_UP = 1.25  # times its starting loss, which a sound phase never stays above


@dataclass(frozen=True)
class Recipe:
    method: str
    network: dict[str, Any]  # the settings of the method and of its backbone
    training: TrainingSettings

    def until(self, max_epochs: int) -> "Recipe":
        return replace(self, training=replace(self.training, max_epochs=max_epochs))


@dataclass(frozen=True)
class Job:
    name: str
    recipe: Recipe
    ids: Path
    labels: Path
    start: Path  # another model's weights, or a table of word vectors by id

    @classmethod
    def read(cls, folder: Path) -> "Job":
        """One that was exported."""
        if not (folder / JOB).is_file():
            raise CuewordError(f"{folder.resolve()} has no {JOB}; `cueword job export` makes such a folder")
        values = read_json(folder / JOB)
        if "method" not in values["recipe"]:
            raise CuewordError(f"{folder} is a job of cueword 0.1. Import it with that version, or export a new one")
        recipe = Recipe(**values["recipe"] | {"training": TrainingSettings(**values["recipe"]["training"])})
        return cls(values["model"], recipe, folder / "ids", folder / "labels", folder / "start")

    @cached_property
    def data(self) -> str:
        return fingerprint(*map(checksums, (self.ids, self.labels, self.start)))

    @cached_property
    def stamp(self) -> Stamp:
        recipe, where = self.recipe, f"models.{self.name}"
        return stamp(
            __name__, METHODS.address(recipe.method, where), BACKBONES.address(recipe.network["backbone"], where)
        )

    def fingerprint(self) -> str:
        """Of the parameters, data and code that decide its course. The epoch limit may only decide its end."""
        training = self.recipe.training
        recipe = self.recipe if training.is_planned and not training.minutes else self.recipe.until(1)
        return fingerprint(asdict(recipe), self.data, self.stamp["code"])

    @property
    def plan(self) -> Path:
        """Where the steps that fit its minutes are kept. All its seeds share them, and so does later code."""
        recipe = replace(self.recipe, training=replace(self.recipe.training, seed=0, max_epochs=1))
        return PLANS / f"{self.name}-{fingerprint(asdict(recipe), checksums(self.ids))[:8]}.json"

    def provenance(self, weights: Path, finished: bool = True) -> dict[str, Any]:
        """What PROVENANCE holds in this folder of weights, if this job made them."""
        return {
            "finished": finished,
            "parameters": fingerprint(asdict(self.recipe)),
            "data": self.data,
            "code": fingerprint(self.stamp["code"]),
            "libraries": self.stamp["libraries"],
            "weights": sha256(weights / WEIGHTS),
            **({"steps": read_plan(self.plan)} if self.recipe.training.minutes else {}),
        }

    def train(self, run: Run, output: Path) -> bool:
        """Train, and publish the best weights. False if the run's own time limit ended it."""
        recipe, size = self.recipe, row_count(self.ids / "vocabulary.parquet")
        torch.manual_seed(recipe.training.seed)
        model = build_model(recipe.method, recipe.network, size, read_tables(self.labels), f"models.{self.name}")
        train, valid = (
            model.view(read_examples(self.ids, self.labels, split, model.context_turns)) for split in ("train", "valid")
        )
        initialise(model, train, self.start)
        try:
            model, steps = model.to(run.group.device), 0
            if recipe.training.minutes:
                steps = planned_steps(self.plan, model, train, recipe.training, run)
                run = replace(run, checkpoints=run.checkpoints / f"{steps}-steps")
            trainer = Trainer(model, train, valid, recipe.training, run, steps)
            finished = trainer.fit()
        except torch.OutOfMemoryError:
            raise CuewordError(
                f"the GPU lacks the memory to train {self.name}. Lower batch_size, now {recipe.training.batch_size}"
            ) from None
        if run.group.is_main:
            if finished:
                self._require_learning(trainer.progress.history)
            with publishing_folder(output) as draft:
                save_model(model, draft)
                write_json(draft / "history.json", trainer.progress.history)
                write_json(draft / PROVENANCE, self.provenance(draft, finished))
        return finished

    def _require_learning(self, history: list[Record]) -> None:
        """A model must beat its start. While another phase does, one may find nothing to gain, but not blow up."""
        curves = {phase: [each["valid_loss"] for each in rows] for phase, rows in groupby(history, itemgetter("phase"))}
        idle = {phase: (start, min(later)) for phase, (start, *later) in curves.items() if min(later) >= start}
        for phase, (start, best) in idle.items():
            cause = f"no {phase} epoch of {self.name} beat its first validation loss, {start:.3f} (at best {best:.3f})"
            if len(idle) == len(curves) or best > _BLOWN_UP * start:
                raise CuewordError(
                    f"training failed: {cause}. Lower learning_rate, now {self.recipe.training.learning_rate:g}, "
                    f"under training or models.{self.name}. If a low rate fails too, the model has nothing more to "
                    "learn from so few pairs, or the validation pairs are unlike them"
                )
            note(f"{cause}, so it keeps the weights from before that phase")
