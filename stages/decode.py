"""Answer the held-out posts with one system at each beam size, and measure what only the system itself can tell."""

import sys
from pathlib import Path
from typing import Any

from cueword.core.devices import choose_device
from cueword.core.files import publishing_folder, remove, write_json
from cueword.core.resuming import resume_folder
from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import load, read_params
from cueword.core.stamps import stamp
from cueword.core.tables import read_table, split_file, write_table
from cueword.core.workers import executor
from cueword.evaluation.cost import CostSettings, decoding_cost
from cueword.evaluation.teacher_forcing import accuracy_by_step, likelihood
from cueword.models.batch import Examples
from cueword.systems.bundle import Bundle, open_bundle
from cueword.systems.decoding import decode_posts, load_responder
from cueword.text.cues import cue_labels
from cueword.text.ragged import Ragged
from cueword.text.vocabulary import Vocabulary
from cueword.training.batches import read_posts
from cueword.workspace.stage import stage

DATA = Path("data")


def measure(bundle: Bundle, ids: Path) -> dict[str, Any]:
    settings = load("cost", CostSettings)
    responder = load_responder(bundle, choose_device("cpu"))
    model, posts = responder.model, list(read_posts(ids).values())[: settings.posts]
    cost = [decoding_cost(responder, posts, beam) for beam in sorted({*settings.beams, *read_params()["beams"]})]
    measures = {"vocabulary_size": model.size, "cost": cost, "likelihood": None, "accuracy_by_step": None}
    if model.has_likelihood and not responder.reverse:
        responses = Ragged.read(ids, "response")
        examples = Examples(Ragged.read(ids, "post"), responses, cue_labels(responses))
        measures["likelihood"] = likelihood(model, examples, read_table(ids)["post_id"].to_pylist())
        measures["accuracy_by_step"] = accuracy_by_step(model, examples)
    return measures


def main(system: str) -> None:
    from cueword.contracts.responses import check_responses  # not at the top, which every worker process imports

    runtime, params = load("runtime", RuntimeSettings), read_params()
    bundle = open_bundle((DATA / "models" / system).resolve())
    posts = read_posts(ids := split_file(DATA / "ids", params["scored_split"]))
    finished = resume_folder(
        DATA / "resume/decode" / system, bundle.identity, list(posts.items()), stamp("stages.decode")
    )
    summary, on_gpu = [], choose_device(runtime.device).type == "cuda"
    with publishing_folder(DATA / "responses" / system) as draft, executor(runtime, on_gpu) as execute:
        for beam in params["beams"]:
            path = draft / f"beam{beam}.parquet"
            write_table(path, decode_posts(bundle, posts, beam, runtime.device, finished / path.stem, execute))
            vocabulary = Vocabulary.read(bundle.folder)
            summary += check_responses(f"responses/{system}-beam{beam}", path, list(posts), vocabulary, bundle.search)
        write_json(draft / "measures.json", measure(bundle, ids))
    write_json(DATA / "checks" / f"decode-{system}.json", summary)
    remove(finished)


if __name__ == "__main__":
    with stage():
        main(sys.argv[1])
