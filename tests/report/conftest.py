"""A made-up run: every input of the report stage, in the formats that the other stages write."""

import math
import random
from contextlib import chdir

import pyarrow as pa
import pytest
from ruamel.yaml import YAML

from cueword.core.files import write_json
from cueword.core.tables import write_table
from cueword.corpus.cleaning import CleanSettings
from cueword.evaluation.outcome import RUN, TEXT
from cueword.evaluation.reports import Description, signature_file
from cueword.systems.bundle import write_manifest
from cueword.workspace.metrics import metrics_in_use
from stages import report
from tests.evaluation.synthetic import QUICK

MODELS = {
    "s2sa": {"method": "s2sa"},
    "s2sa_reverse": {"method": "s2sa", "reverse": True},
    "s2sa_pmi": {"method": "s2sa_pmi"},
    "cwdsv_base": {"method": "cwdsv"},
    "cwdsv_enhanced": {"method": "cwdsv"},
    "dvs2s": {"method": "dvs2s"},
}
SYSTEMS = {
    "s2sa": ("s2sa", "s2sa"),
    "s2sa_mmi": ("s2sa", "s2sa_reverse"),
    **{name: (name, name) for name in ("s2sa_pmi", "cwdsv_base", "cwdsv_enhanced", "dvs2s")},
}
# Each metric's value for the baseline, and the half-width of every interval.
LEVELS = {
    **{f"bertscore_l{layer}": (0.5 + layer / 100, 0.005) for layer in range(9, 13)},
    **dict.fromkeys(["embedding_average", "embedding_extrema", "embedding_greedy"], (0.7, 0.01)),
    **dict.fromkeys(["bleu", "distinct_1", "distinct_2", "top10_share", "echo_rate", "unfinished_rate"], (0.2, 0.02)),
    **{"mean_idf": (4, 0.1), "mean_length": (7, 0.3), "mean_vocabulary": (900, 20), "perplexity": (230, 9)},
}
# Differences from the baseline in half-widths; all others are under one. Beyond two is significant.
PLANTED = {
    ("cwdsv_base", "bertscore_l9"): 3,
    ("cwdsv_base", "top10_share"): -4,
    ("cwdsv_base", "mean_idf"): 5,
    ("s2sa_pmi", "bleu"): -2.5,
    ("dvs2s", "bleu"): 1.5,  # significant only before correction
}
COST = {"flops": 123_456_789, "activations": 999_900}
SPANS, IDS = ["我", "没", "带", "伞", "了"], [5, 11, 8, 7, 2]
CUES = {"cwdsv": [11, 11, 8, 7, 2, 0], "s2sa_pmi": [7] * 6}


def write_run(folder, systems=SYSTEMS, beams=(5, 10), posts=400, text="外面下雨了", report=None):
    """The first system is the baseline, and one with no model gives only text. `text` is in every kind of text."""
    data = folder / "data"
    (data / "pairs").mkdir(parents=True, exist_ok=True)
    entries = {
        name: {"model": model} | ({"reranker": helper} if helper != model else {}) if model else {"type": "plugins.a:B"}
        for name, (model, helper) in systems.items()
    }
    params = {"models": MODELS, "systems": entries, "beams": list(beams)}
    params["report"] = {"headline": ["bertscore_l9", "embedding_average", "bleu", "distinct_2"]} | (report or {})
    params |= {"scored_split": "test", "metrics": ["bertscore", *QUICK]}
    YAML().dump(params, folder / "params.yaml")

    post_ids = [f"{number * 7919 % 10007:016x}" for number in range(posts)]
    pairs = [
        {"post_id": post_id, "post": f"{text}{number}", "response": f"{reply}{text}"}
        for number, post_id in enumerate(post_ids)
        for reply in ("带伞吧，", "真的吗？")
    ]
    write_table(data / "pairs/test.parquet", pa.Table.from_pylist(pairs))
    write_json(data / "rated/faults.json", [])
    write_json(data / "cleaning.json", cleaning(posts))
    write_json(data / "checks/ingest.json", [{"table": "pairs", "rows": 9000, "checks": ["no post is in two splits"]}])
    for place, (name, model) in enumerate(MODELS.items()):
        write_json(data / "weights" / name / "history.json", history(model["method"], place))

    exact, scored = [], []
    for place, (system, (model, helper)) in enumerate(systems.items(), 1):
        kind = model and MODELS[model]["method"]
        if model == helper and kind in ("s2sa", "cwdsv"):
            exact.append(system)
        told = measures(place, beams, system in exact) if model else {"accuracy_by_step": None, "cost": None}
        write_json(data / "responses" / system / "measures.json", told)
        for beam in beams:
            table = responses(post_ids, kind, text)
            write_table(data / f"responses/{system}/beam{beam}.parquet", table if model else table.select([0, 1]))
            scored += [
                {RUN: f"{system}-beam{beam}", TEXT: said, "bertscore_l9": planted_score(row, place, beam)}
                | {"echo_rate": float(row == 7)}
                for row, said in enumerate(table["response"].to_pylist())
            ]
        write_manifest(data / "models" / system, "plugins.a:B", CleanSettings(), {}, False, f"What {system} is.")
        checked = [{"table": f"{system}-beam{beam}", "rows": posts, "checks": ["no UNK"]} for beam in beams]
        write_json(data / f"checks/decode-{system}.json", checked)
    write_table(data / "response_scores.parquet", pa.Table.from_pylist(scored))
    write_scores(folder / "reports", list(systems), exact, beams, posts)


def planted_score(row, place, beam):
    """Of one response. `place` is its system's, from 1."""
    return (row * 7919 * place + 1000 * beam + 123) % 10007 / 10007


def cleaning(posts):
    sizes = {"train": (9000 - 4 * posts, 3000), "valid": (2 * posts, posts), "test": (2 * posts, posts)}
    return {
        "read": 10000,
        "kept": 9000,
        "dropped": {"too_long": 250, "duplicate": 750, "empty": 0},
        "edited": {"links": 31},
        "splits": {split: {"pairs": pairs, "posts": count} for split, (pairs, count) in sizes.items()},
        "overlap": {"train-test": 0},
    }


def history(kind, place):
    """Validation loss is lowest at epoch 4 of every phase."""
    return [
        {"phase": phase, "epoch": epoch, "step": 50 * epoch, "best": epoch <= 4}
        | {"valid_loss": 5 + place / 10 + (epoch - 4) ** 2 / (8 if epoch < 4 else 60)}
        | ({"train_loss": 3 + place / 10 + 4 / math.sqrt(epoch)} if epoch else {})
        | ({"recall": start + epoch / 100} if kind == "dvs2s" else {})
        for phase, start in ({"predictor": 0.56, "joint": 0.6} if kind == "dvs2s" else {"main": 0}).items()
        for epoch in range(8)
    ]


def measures(place, beams, exact):
    steps = [
        {"step": step, "top1": math.log(step + place) / 12, "top5": math.log(step + place) / 6, "count": 900 // step}
        for step in range(1, 21)
    ]
    cost = [
        {"beam": beam, "flops": 4e6 * beam * (8 - place % 7), "activations": 3e4 * beam * place, "posts": 10}
        for beam in (*beams, 1, 20)
    ]
    return {"accuracy_by_step": steps if exact else None, "cost": cost}


def responses(post_ids, kind, text):
    """The first response is `text` as one unfinished token, and the others are the same five tokens."""
    cues = CUES.get(kind, [])
    sizes = [100 * cue + 1 for cue in cues] if kind == "cwdsv" else [300 if kind == "dvs2s" else 1200] * 6
    marked = [token == cue for token, cue in zip(IDS, cues or [None] * 5, strict=False)]
    first = {"response": text, "spans": [text], "says_cue": [bool(cues)], "vocabulary_sizes": [301], "finished": False}
    usual = {
        "response": "".join(SPANS),
        "spans": SPANS,
        "says_cue": marked,
        "vocabulary_sizes": sizes,
        "finished": True,
    }
    return pa.Table.from_pylist([{"post_id": each, **(usual if row else first)} for row, each in enumerate(post_ids)])


def write_scores(folder, systems, exact, beams, posts):
    noise = random.Random(1)

    def score(system, metric):
        level, width = LEVELS[metric]
        shift = 0 if system == systems[0] else PLANTED.get((system, metric), noise.uniform(-0.9, 0.9))
        found = {
            "value": level + shift * width,
            "low": level + (shift - 1) * width,
            "high": level + (shift + 1) * width,
        }
        if system != systems[0] and (metric != "perplexity" or systems[0] in exact):
            found |= {"delta": shift * width, "delta_low": (shift - 1) * width, "delta_high": (shift + 1) * width}
            found |= {"p": 0.001 if abs(shift) > 1 else 0.4, "p_adjusted": 0.01 if abs(shift) > 2 else 0.6}
        return found

    scores, metrics = {}, {}
    for system in systems:
        for key in (f"beam{beam}" for beam in beams):
            found = {metric: score(system, metric) for metric in LEVELS if metric != "perplexity" or system in exact}
            scores.setdefault(system, {})[key] = found
            values = {metric: each["value"] for metric, each in found.items()}
            metrics.setdefault(system, {})[key] = values | ({} if system == "mine" else COST)
    tests = {"baseline": systems[0], "posts": posts, "split": "test", "alpha": 0.05, "correction": "Holm, over all"}
    write_json(folder / "metrics.json", metrics)
    write_json(folder / "agreement.json", {"questions": {}, "unmatched": []})
    write_json(folder / "significance.json", {"format_version": 1, **tests, "scores": scores})
    signature = {"test_set": "5e1f0c", "bert": "tiny-bert@1a2b"}
    with chdir(folder.parent):
        described = {
            name: Description(
                m.better, None, signature, None, m.label, m.description, m.group, m.style, m.digits, "passed"
            )
            for name, m in metrics_in_use().items()
        }
    write_json(folder / "signature.json", signature_file(described))


@pytest.fixture(scope="session")
def made_up_run():
    return write_run


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """Runs the stage on a made-up run, and returns the project's folder."""

    def run(**options):
        folder = tmp_path_factory.mktemp("run")
        write_run(folder, **options)
        with chdir(folder):
            report.main()
        return folder

    return run


@pytest.fixture(scope="session")
def usual(reported):
    return reported()
