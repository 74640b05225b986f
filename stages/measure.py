"""Measure what only the model itself can tell: likelihood, accuracy by step, and the cost of decoding."""

import sys
from pathlib import Path

from tqdm import tqdm

from cueword.devices import choose_device
from cueword.errors import plain_errors
from cueword.evaluation.cost import CostSettings, decoding_cost
from cueword.evaluation.teacher_forcing import accuracy_by_step, likelihood
from cueword.files import write_json
from cueword.settings import load, read_params
from cueword.systems.bundle import open_bundle
from cueword.systems.decoding import load_responder
from cueword.tables import read_table, split_file
from cueword.training.batches import read_examples, read_posts

IDS = Path("data/ids")


def main(system: str) -> None:
    settings, split = load("cost", CostSettings), read_params()["scored_split"]
    responder = load_responder(open_bundle(Path("data/models") / system), choose_device("cpu"))
    model, posts = responder.model, list(read_posts(split_file(IDS, split)).values())[: settings.posts]
    beams = tqdm(sorted({*settings.beams, *read_params()["beams"]}), "counting operations", unit=" beams")
    cost = [decoding_cost(responder, posts, beam) for beam in beams]
    measures = {"vocabulary_size": model.size, "cost": cost, "likelihood": None, "accuracy_by_step": None}

    if model.has_likelihood and not responder.reverse:
        examples = read_examples(IDS, Path("data/labels/cwdsv"), split)  # S2SA ignores the cues
        post_ids = read_table(split_file(IDS, split))["post_id"].to_pylist()
        measures["likelihood"] = likelihood(model, examples, post_ids)
        measures["accuracy_by_step"] = accuracy_by_step(model, examples)
    write_json(Path(f"data/measures/{system}.json"), measures)


if __name__ == "__main__":
    with plain_errors():
        main(sys.argv[1])
