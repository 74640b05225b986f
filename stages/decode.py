"""Answer the held-out posts with one system at each beam size, and measure what only the system itself can tell."""

import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path

from cueword.core.files import checksums, publishing_folder, remove, write_json
from cueword.core.processes import while_importing
from cueword.core.registry import plugin_folder
from cueword.core.resuming import resume_folder
from cueword.core.runtime import RuntimeSettings
from cueword.core.seeds import seed_folder
from cueword.core.settings import load, read_params
from cueword.core.stamps import stamp
from cueword.core.tables import split_file, write_table
from cueword.core.workers import executor
from cueword.corpus.held_out import read_held_out
from cueword.corpus.turns import read_column
from cueword.systems import SYSTEMS
from cueword.systems.bundle import FINETUNING, MODEL, SEGMENTER, Bundle, open_bundle
from cueword.systems.decoding import SystemSource, Words, decode_posts
from cueword.workspace.lineup import read_lineup
from cueword.workspace.origins import find_origin
from cueword.workspace.stage import stage

DATA = Path("data")
MEASURES = ("vocabulary", "vocabulary_size", "cost", "likelihood", "accuracy_by_step", "origin")


def main(name: str) -> None:
    params, seeds = read_params(), read_lineup().system_seeds(name)
    bundles = {seed: open_bundle(seed_folder(DATA / "models" / name, seed).resolve()) for seed in seeds}
    with publishing_folder(DATA / "responses" / name) as draft:
        finished = while_importing("cueword.contracts.responses", partial(decode_seeds, name, bundles, draft))
        from cueword.contracts.responses import check_responses

        post_ids, summary = read_held_out(DATA / "pairs", params["scored_split"]).ids, []
        for seed, bundle in bundles.items():
            for path in sorted(seed_folder(draft, seed).glob("*.parquet"), key=lambda path: (len(path.name), path)):
                table = f"responses/{name}-{path.stem}" + ("" if seed is None else f"-seed{seed}")
                summary += check_responses(table, path, post_ids, bundle)
    write_json(DATA / "checks" / f"decode-{name}.json", summary)
    for folder in finished:
        remove(folder.parent)  # with the shards of stopped runs, which may repeat text that the corpus has lost


def decode_seeds(name: str, bundles: dict[int | None, Bundle], draft: Path) -> list[Path]:
    return [decode(name, place, bundles[seed], seed_folder(draft, seed)) for place, seed in enumerate(bundles)]


def decode(name: str, place: int, bundle: Bundle, draft: Path) -> Path:
    """Gives the folder of finished shards, from which an interrupted run goes on."""
    draft.mkdir(parents=True, exist_ok=True)
    runtime, params = load("runtime", RuntimeSettings), read_params()
    held_out, beams = read_held_out(DATA / "pairs", params["scored_split"]), params["beams"]
    words, source = known_words(bundle, params["scored_split"]), SystemSource(bundle, runtime.device, plugin_folder())
    code = stamp("stages.decode", *read_lineup().system_code(name))
    shards = DATA / "resume/decode" / (f"{name}.{place}" if place else name)
    finished = resume_folder(shards, bundle.identity, asdict(held_out), code)

    cls = SYSTEMS.load(bundle.type, f"systems.{name}.type")
    has_beams = cls.searches_beams(bundle.settings_as(cls.Settings))
    with executor(runtime, cls.one_process or on_gpu(bundle, runtime)) as execute:
        for beam in beams if has_beams else [None]:
            stem = f"beam{beam}" if beam else "no_beam"
            rows = decode_posts(source, held_out, words, beam, finished / stem, execute, slow=cls.batch_size == 1)
            write_table(draft / f"{stem}.parquet", rows)

    measures: dict[str, object] = dict.fromkeys(MEASURES)
    if bundle.has(MODEL):
        from cueword.evaluation.cost import CostSettings
        from cueword.evaluation.measures import measure

        system = SystemSource(bundle, "cpu", source.plugins).load(words)
        if not has_beams:  # its one run is at its own beam
            measures["beam"], beams = system.settings.beam, [system.settings.beam]
        measures |= measure(system, held_out, beams, load("cost", CostSettings))
    if bundle.has(MODEL) or FINETUNING in bundle.files:
        measures["origin"] = asdict(find_origin(name, place, bundle, code))
    write_json(draft / "measures.json", {"has_beams": has_beams, **measures})
    return finished


def known_words(bundle: Bundle, split: str) -> Words:
    """The `segment` stage has cut the held-out texts, which spares a bundle with the same segmenter from loading it."""
    if not bundle.has(SEGMENTER) or checksums(bundle.folder / SEGMENTER) != checksums(DATA / "segmenter"):
        return {}
    texts, words = (read_column(split_file(DATA / each, split), "text").to_pylist() for each in ("pairs", "words"))
    return {text: cut for text, cut in zip(texts, words, strict=True) if not (bundle.old_spacing and " " in text)}


def on_gpu(bundle: Bundle, runtime: RuntimeSettings) -> bool:
    if not bundle.has(MODEL):
        return False
    from cueword.core.devices import choose_device

    return choose_device(runtime.device).type == "cuda"


if __name__ == "__main__":
    with stage():
        main(sys.argv[1])
