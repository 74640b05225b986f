"""Fine-tune each seed of one entry of `finetuned`, going on from its checkpoint if this very run was begun before."""

import sys
from dataclasses import asdict
from pathlib import Path

from cueword.core.files import fingerprint, publishing_folder, sha256, write_json
from cueword.core.resuming import resume_folder
from cueword.core.runtime import RuntimeSettings
from cueword.core.seeds import seed_folder
from cueword.core.settings import load, validate
from cueword.core.stamps import stamp
from cueword.core.tables import split_file
from cueword.systems.pretrained.files import CONFIG, local_checksums, model_files
from cueword.systems.pretrained.settings import FinetuningSettings
from cueword.workspace.lineup import FinetunedEntry, read_lineup
from cueword.workspace.stage import stage

DATA = Path("data")


def main(name: str) -> None:
    lineup = read_lineup()
    with publishing_folder(DATA / "weights" / name) as draft:
        if name in lineup.used_finetuned:
            finetune(name, lineup.finetuned[name], draft)
        else:
            print(f"{name} is not fine-tuned, since no system uses it")
            write_json(draft / "unused.json", {"used": False})  # DVC keeps no empty folder


def finetune(name: str, entry: FinetunedEntry, draft: Path) -> None:
    from cueword.systems.pretrained.finetuning import Finetuner  # torch and transformers take seconds to import
    from cueword.training.checkpoint import training_lock

    where = f"finetuned.{name}"
    settings, runtime = validate(entry.settings, FinetuningSettings, where), load("runtime", RuntimeSettings)
    base = model_files(settings.model, settings.revision, where)[CONFIG].parent
    data = [sha256(split_file(DATA / "pairs", split)) for split in ("train", "valid")]
    code = stamp("stages.finetune", *entry.libraries)
    setting = fingerprint(asdict(settings), local_checksums(settings.model), data, code)
    for place, seed in enumerate(entry.seeds):
        (folder := seed_folder(draft, seed if place else None)).mkdir(parents=True, exist_ok=True)
        with training_lock(checkpoints := DATA / "resume/finetune" / f"{name}.seed{seed}"):
            finetuner = Finetuner(base, settings, seed, runtime, where)
            history = finetuner.fit(DATA / "pairs", resume_folder(checkpoints, setting))
        finetuner.save(folder)
        made = {"format_version": 1, "settings": asdict(settings), "seed": seed, "setting": setting, "history": history}
        write_json(folder / "finetuning.json", made)
        del finetuner  # before the next seed's copy is loaded


if __name__ == "__main__":
    with stage():
        main(sys.argv[1])
