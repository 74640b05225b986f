"""Puts a corpus under DVC, and writes settings that fit it into params.yaml."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError, note
from cueword.core.settings import PARAMS, language, load, read_params
from cueword.corpus.fetch import fetch
from cueword.corpus.ingestion import corpus_readings, sample_texts
from cueword.corpus.language import NAMES, Sample
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.splitting import HELD_OUT
from cueword.workspace.editing import edit_params
from cueword.workspace.repo import DATA, open_project
from cueword.workspace.sizing import Survey, fitting, minutes

PRESETS = Path(__file__).with_name("presets.yaml")


def configure(preset: str | None, sources: Mapping[str, Sequence[str]]) -> None:
    """`sources` has the files or URLs for each key of the `corpus` section. Any at all replace the old corpus."""
    changes = preset_values(preset) if preset else {}
    with open_project() as repo:
        read_params()  # refuse a broken file before anything is copied
        if any(sources.values()):
            copies = {key: [fetch(source, DATA / "raw") for source in given] for key, given in sources.items()}
            repo.add([str(path) for paths in copies.values() for path in paths])
            changes["corpus"] = {key: [path.name for path in paths] for key, paths in copies.items()}
            changes["split"] = changes.get("split", {}) | {"kept": False}
        edit_params(PARAMS, changes)
        if any(sources.values()):
            try:
                _fit(sizes=not preset)
            except CuewordError as error:  # the corpus stays named, since the remedy may be a key beside its name
                note(f"{error}\nSo no settings were chosen for the corpus. Once that is mended, run this again")
                return
    print(f"Updated {PARAMS}. Next: dvc repro")


def preset_values(name: str) -> dict[str, Any]:
    presets = read_params(PRESETS)
    if name not in presets:
        raise CuewordError(f"the preset must be one of {', '.join(presets)}, not {name!r}")
    return dict(presets[name])


def _fit(sizes: bool) -> None:
    readings = corpus_readings(load("corpus", CorpusSettings), DATA / "raw")
    sample = Sample.of(sample_texts(readings))
    changes: dict[str, Any] = {"language": sample.language}
    said = [f"The corpus is {NAMES[sample.language]}: `language: {sample.language}`."]
    if sample.language != language() or sample.unspaced_script:
        changes["segment"] = {"method": "characters" if sample.unspaced_script else "auto"}
    if sizes:
        survey = Survey()
        for reading, origin in readings:
            if origin not in HELD_OUT.values():
                survey.add(reading)
        if not survey.pairs:
            raise CuewordError("the corpus has no pairs to train on")
        changes |= fitting(survey, preset_values("small"), preset_values("cpu"))
        if read_params().get("vectors", {}).get("file"):  # which decides this width
            del changes["network"]["embedding"]
        said += _choices(survey, changes)
    edit_params(PARAMS, changes)
    print("\n".join(said))


def _choices(survey: Survey, values: Mapping[str, Any]) -> list[str]:
    network, split, wait = values["network"], values["split"], minutes(survey, values)
    history = f"{network['context_turns']} earlier turns" if network["context_turns"] else "the post alone"
    duration = f"{wait:.0f} minutes" if wait < 90 else f"{wait / 60:.0f} hours"
    return [
        f"It has {survey.pairs:,} pairs for training, {survey.with_context:,} of them with earlier turns. Chosen:",
        f"  models read {history}, have {network['hidden']} hidden units, "
        f"and make up to {values['training']['max_epochs']} passes",
        f"  {values['bpe']['merges']:,} merges, and texts of up to {values['filter']['max_characters']:,} characters",
        f"  {split['test_posts']:,} test and {split['valid_posts']:,} validation posts, unless the corpus has its own",
        f"The run should take roughly {duration} on two cores.",
    ]
