"""One model's training from folders of ids to a folder of weights, on any machine that has torch."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from cueword.core.files import checksums, fingerprint, publishing_folder, write_json
from cueword.core.tables import row_count
from cueword.models.kinds import KINDS, read_tables, save_model
from cueword.models.settings import NetworkSettings
from cueword.training.batches import read_examples
from cueword.training.loop import Trainer
from cueword.training.settings import TrainingSettings
from cueword.training.sitting import Sitting
from cueword.training.start import start_model


@dataclass(frozen=True)
class Recipe:
    kind: str
    start: str
    network: NetworkSettings
    training: TrainingSettings

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Recipe":
        network = KINDS[values["kind"]].Settings(**values["network"])
        return cls(values["kind"], values["start"], network, TrainingSettings(**values["training"]))


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    ids: Path
    labels: Path
    start: Path  # another model's weights, or a table of word vectors by id

    def fingerprint(self) -> str:
        """Of all that decides the course of the run. The epoch limit decides only where it stops."""
        recipe = replace(self.recipe, training=replace(self.recipe.training, max_epochs=1))
        inputs = [checksums(folder) for folder in (self.ids, self.labels, self.start)]
        return fingerprint(asdict(recipe), inputs)

    def run(self, sitting: Sitting, output: Path) -> bool:
        """Train, and publish the best weights. False if the time budget ended the run."""
        recipe = self.recipe
        torch.manual_seed(recipe.training.seed)
        size = row_count(self.ids / "vocabulary.parquet")
        model = KINDS[recipe.kind](recipe.network, size, read_tables(self.labels))
        train, valid = (model.view(read_examples(self.ids, self.labels, split)) for split in ("train", "valid"))
        start_model(model, train, self.start)
        trainer = Trainer(model.to(sitting.team.device), train, valid, recipe.training, sitting)
        finished = trainer.run()
        if sitting.team.leads:
            with publishing_folder(output) as draft:
                save_model(model, draft)
                write_json(draft / "history.json", trainer.progress.history)
        return finished
