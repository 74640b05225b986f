"""Names a system's weights by what they were made from, in a way that is the same on every CPU."""

from dataclasses import asdict
from pathlib import Path

from cueword.core.files import fingerprint, read_json, sha256
from cueword.core.settings import read_params
from cueword.core.stamps import Stamp
from cueword.core.tables import split_file
from cueword.evaluation.origins import Origin
from cueword.systems.bundle import FINETUNING, MODEL, REVERSE, Bundle
from cueword.workspace.lineup import read_lineup

DATA = Path("data")


def find_origin(system: str, place: int, bundle: Bundle, code: Stamp) -> Origin:
    """Of the seed at that place in the list. `code` is that which decodes."""
    lineup, parts = read_lineup(), [part for part in (MODEL, REVERSE) if bundle.has(part)]
    search = fingerprint(bundle.type, asdict(bundle.cleaning), bundle.settings, code)
    if FINETUNING in bundle.files:  # it is a separately trained model, with the luck of its seed
        made = read_json(bundle.folder / FINETUNING)
        return Origin(made["seed"], (fingerprint(made["setting"], made["seed"]),), made["setting"], search)
    if not (models := lineup.systems[system].models):  # kept weights are files, which no CPU changes
        kept = (
            fingerprint({name: sha for name, sha in bundle.files.items() if name.startswith(part)}) for part in parts
        )
        return Origin(weights=tuple(kept), search=search)
    params, settings, weights = read_params(), [], []
    # Vectors and labels hold fractions, so their parameters stand for them.
    data = [sha256(split_file(DATA / "ids", split)) for split in ("train", "valid")], params.get("vectors")
    for model, part in zip(models, parts, strict=True):
        trained = read_json(bundle.folder / part / "training.json")
        setting, seeds = [data, trained["code"], trained["libraries"]], []
        setting += [trained["steps"]] if "steps" in trained else []  # which its `minutes` came to
        for name in lineup.lineage(model):
            entry, labels = lineup.models[name], read_json(DATA / "labels" / name / "labels.json")["labels"]
            keys = params["network"] | params["training"] | entry.settings | {"backbone": entry.backbone}
            keys |= {"seed": None, "seeds": None}
            setting.append([entry.method, keys, params.get(labels)])
            seeds.append(entry.seeds[place])
        settings.append(setting)
        weights.append(fingerprint(setting, seeds))
    return Origin(lineup.models[models[0]].seeds[place], tuple(weights), fingerprint(settings), search)
