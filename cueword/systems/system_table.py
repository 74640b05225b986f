"""The `systems` table of params.yaml. An entry overrides the `search` section."""

from dataclasses import asdict, dataclass

from cueword.errors import CuewordError
from cueword.search.settings import SearchSettings
from cueword.settings import load, table_entry, validate


@dataclass(frozen=True)
class SystemEntry:
    model: str
    reverse: str | None  # the model that reranks
    search: SearchSettings


def load_system(name: str) -> SystemEntry:
    where, entry = f"systems.{name}", table_entry("systems", name)
    model, helper = entry.pop("model", None), entry.pop("helper", None)
    if not isinstance(model, str) or not isinstance(helper, str):
        raise CuewordError(f"{where}: `model` and `helper` must each name a model")
    if helper == model and "mmi_weight" in entry:
        raise CuewordError(f"{where}.mmi_weight: has no effect unless `helper` names a reverse model")
    search = validate(asdict(load("search", SearchSettings)) | entry, SearchSettings, where)
    return SystemEntry(model, None if helper == model else helper, search)
