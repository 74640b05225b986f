"""Each stage's stamp: the code of its script and of the parts that params.yaml has it use."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json
from cueword.core.settings import load, read_params
from cueword.core.stamps import parsed, stamp
from cueword.corpus.layouts import LAYOUTS
from cueword.evaluation.appropriateness.settings import ScorerSettings, local_model_files
from cueword.evaluation.bert_model import local_bert_files
from cueword.evaluation.metrics import METRICS
from cueword.systems.pretrained.files import local_checksums
from cueword.workspace.lineup import Lineup, read_lineup

STAMPS = Path("data/stamps")
PARSED = Path("data/resume/syntax.json")  # so that each stage can check its stamp without parsing the library again

_TEMPLATES = Path(__file__).parents[1] / "report/templates"


def recall_syntax(root: Path = Path()) -> None:
    with suppress(OSError, ValueError):
        parsed.update(read_json(root / PARSED))


def stage_stamps() -> dict[str, dict[str, Any]]:
    """By the stage's name in DVC. A script of the user's own in stages/ gets a stamp too."""
    lineup = read_lineup()
    keys = {"stamps": [], "train": lineup.models, "bundle": lineup.systems, "decode": lineup.systems}
    keys["finetune"] = lineup.finetuned
    scripts = sorted(path.stem for path in Path("stages").glob("[!_]*.py"))
    names = [f"{script}@{key}".rstrip("@") for script in scripts for key in keys.get(script, [""])]
    return {name: stage_stamp(name, lineup) for name in names}


def stage_stamp(name: str, lineup: Lineup | None = None) -> dict[str, Any]:
    script, _, key = name.partition("@")
    module, lineup = f"stages.{script}", lineup or read_lineup()
    match script:
        case "check_params":
            models = [each for model in lineup.models for each in lineup.model_code(model)]
            systems = [each for system in lineup.systems for each in lineup.system_code(system)]
            return stamp(module, *_layouts(), *models, *systems, *_metrics())
        case "ingest":
            return stamp(module, *_layouts())
        case "labels":
            methods = {model: lineup.model_code(model)[0] for model in lineup.used_models}
            return stamp(module, *methods.values()) | {"methods": dict.fromkeys(lineup.models) | methods}
        case "train":
            return _training(key, lineup)
        case "finetune":
            if key not in lineup.used_finetuned:
                return {"used": False}
            entry = lineup.finetuned[key]  # its seeds may be those of `training`, of which it reads nothing else
            files = local_checksums(entry.settings.get("model"))
            return stamp(module, *entry.libraries) | {"seeds": entry.seeds, "model": files}
        case "bundle" if key in lineup.systems and lineup.systems[key].type == "pretrained":
            files = local_checksums(lineup.systems[key].settings.get("model"))
            return stamp(module, *lineup.system_code(key)) | {"model": files}
        case "bundle" | "decode":
            return stamp(module, *lineup.system_code(key)) if key in lineup.systems else {}
        case "scorer":
            if "appropriateness" not in read_params()["metrics"]:
                return {"used": False}
            return stamp(module) | {"models": local_model_files(load("appropriateness", ScorerSettings))}
        case "metrics":
            return stamp(module, *_metrics()) | {"bert": local_bert_files()}
        case "report":
            return stamp(module) | {"templates": checksums(_TEMPLATES)}
        case _:
            return stamp(module)


def _training(name: str, lineup: Lineup) -> dict[str, Any]:
    """DVC cannot follow an optional key such as `init_from`, so the stamp holds the models that this starts from."""
    if name not in lineup.used_models:
        return {"used": False}
    lineage = lineup.lineage(name)
    code = stamp("stages.train", *(each for model in lineage for each in lineup.model_code(model)))
    return code | {"starts_from": [asdict(lineup.models[model]) for model in lineage[1:]]}


def _layouts() -> list[str]:
    corpus = read_params().get("corpus")
    named = corpus.get("layout", "auto") if isinstance(corpus, dict) else "auto"
    return [*LAYOUTS.built_in.values(), *([] if named == "auto" else [LAYOUTS.address(named, "corpus.layout")])]


def _metrics() -> list[str]:
    if not isinstance(names := read_params().get("metrics"), list) or not names:
        raise CuewordError("metrics: must list at least one metric. If params.yaml is older, run `cueword upgrade`")
    return [METRICS.address(name, "metrics") for name in names]
