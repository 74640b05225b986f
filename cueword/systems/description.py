"""A line that tells a reader what a system is. The report and the playground both show it."""

from collections.abc import Iterator
from pathlib import PurePath

from cueword.core.files import read_json
from cueword.systems.bundle import FINETUNING, MODEL, REVERSE, Bundle

# Those that have no model of the project's. A field is one of the system's settings.
TYPES = {
    "file": "Responses that were made elsewhere, from the file {file}",
    "retrieval": "Finds similar posts in the training data, and gives a person's reply to one, word for word",
    "pretrained": "The pretrained language model {name}",
    "endpoint": "The language model {name}, behind an OpenAI-compatible endpoint",
}
METHODS = {
    "s2sa": "Sequence to sequence with attention (S2SA)",
    "s2sa_pmi": "Picks one cue word by its PMI with the post, and is shown it at every step (S2SA-PMI)",
    "cwdsv": "Chooses cue words, the rarest first, and each narrows the vocabulary until it is said (CWDSV)",
    "dvs2s": "Predicts a small vocabulary for each post, and responds within it (DVS2S)",
}


def describe(bundle: Bundle) -> str:
    """The `description` on its line of params.yaml, or else one made from its parts. It loads no model."""
    return bundle.description or f"{'; '.join(_parts(bundle))}."


def _parts(bundle: Bundle) -> Iterator[str]:
    if bundle.type in TYPES:
        name = PurePath(bundle.settings.get("model", "")).name  # a folder's whole path would go into git
        yield TYPES[bundle.type].format_map(bundle.settings | {"name": name})
        if commit := bundle.type == "pretrained" and bundle.settings["revision"]:
            yield f"commit {commit[:7]}"
        if FINETUNING in bundle.files:
            yield "fine-tuned on the corpus"
    elif bundle.type == "best":
        found = ", finds people's replies in the training data," if bundle.settings["retrieved"] else ""
        yield f"Writes some responses{found} and gives the one that most belongs to the post"
    elif bundle.type != "trained":
        yield f"The plug-in {bundle.type}"
    if not bundle.has(MODEL):
        return
    model = read_json(bundle.folder / MODEL / "model.json")
    method, network, search = model.get("method") or model["kind"], model["settings"], bundle.settings
    yield METHODS.get(method, f"The method {method}")
    backbone = network.get("backbone", "recurrent")
    name = network["cell"].upper() if backbone == "recurrent" else backbone.replace("transformer", "Transformer")
    yield f"{name} with {layers} decoder layers" if (layers := network.get("decoder_layers", 1)) > 1 else name
    if turns := network.get("context_turns"):
        yield f"reads {turns} earlier turn{'s' * (turns > 1)}"
    if search.get("sampling") or search.get("top_k") or {search.get("top_p", 1), search.get("temperature", 1)} != {1}:
        yield "samples its words"
    if search.get("opening_discount") or search.get("distinct_openings"):
        yield "looks past the safe openings"
    if bundle.has(REVERSE):
        yield "reranked by how well a response predicts its post (MMI)"
