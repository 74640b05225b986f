"""Small inputs for the metrics stage, in which a system is as good as a test says."""

from contextlib import chdir

import numpy as np
import pyarrow as pa
from ruamel.yaml import YAML

from cueword.core.files import fingerprint, read_json, write_json
from cueword.core.tables import write_table
from cueword.evaluation.ratings.returns import RATINGS_SCHEMA
from cueword.text.segmenter import SegmentSettings, save_segmenter
from stages import metrics

WORDS = [chr(ord("山") + number) for number in range(64)]  # of one character, as the segmenter cuts them
DULL = WORDS[:2]
QUICK = [  # the metrics that need no model
    *("embedding_average", "embedding_extrema", "embedding_greedy", "bleu", "distinct_1", "distinct_2", "top10_share"),
    *("echo_rate", "unfinished_rate", "mean_idf", "mean_length", "mean_vocabulary", "perplexity", "cost", "ratings"),
]


def write(path, rows, schema=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_table(path, pa.Table.from_pylist(rows, schema))


def write_params(root, **sections):
    usual = {"scored_split": "test", "beams": [5], "models": {"m": {"method": "s2sa"}}, "metrics": QUICK}
    usual["report"] = {"min_posts": 50}
    YAML().dump(usual | {"gate": {"margins": {"embedding_average": 0.02}}} | sections, root / "params.yaml")


def write_test_set(root, pairs):
    """`pairs` are (post, response), each a list of words."""
    words = [{"post_id": fingerprint(post), "post": post, "response": response} for post, response in pairs]
    write(root / "data/words/test.parquet", words)
    plain = [row | {"post": "".join(row["post"]), "response": "".join(row["response"])} for row in words]
    write(root / "data/pairs/test.parquet", plain)
    write(root / "data/pairs/train.parquet", [{"post_id": "0", "post": "问", "response": word} for word in WORDS])
    return list(dict.fromkeys(row["post_id"] for row in words))


def write_dialogues(path, pairs, context_of):
    """Rewrites a table of pairs as turns, in which the nth post follows `context_of(n)`."""
    turns, places = [], {}
    for number, (post_id, post) in enumerate({pair["post_id"]: pair["post"] for pair in pairs}.items()):
        for depth, text in enumerate([*context_of(number), post]):
            turns.append({"text": text, "previous": len(turns) - 1 if depth else -1, "post_id": None})
        places[post_id] = len(turns) - 1
    turns += [{"text": p["response"], "previous": places[p["post_id"]], "post_id": p["post_id"]} for p in pairs]
    write(path, turns)


def write_responses(root, system, post_ids, responses, beams=(5,), text_only=False, **measures):
    rows = [
        {
            "post_id": post_id,
            "response": "".join(words),
            "spans": words,
            "says_cue": [place == 1 for place in range(len(words))],
            "idf": sum(WORDS.index(word) / 10 for word in words if word in WORDS),
            "vocabulary_sizes": [60 - step for step in range(len(words) + 1)],
            "finished": len(words) < 7,
        }
        for post_id, words in zip(post_ids, responses, strict=True)
    ]
    for beam in beams:
        kept = [{key: row[key] for key in ("post_id", "response")} for row in rows] if text_only else rows
        write(root / f"data/responses/{system}/beam{beam}.parquet", kept)
    cost = [{"beam": beam, "flops": 10**6 * beam, "activations": 10**3 * beam, "posts": 5} for beam in (1, *beams)]
    told = dict.fromkeys(["vocabulary", "cost", "likelihood", "accuracy_by_step"])
    told |= {} if text_only else {"vocabulary": "64 words", "cost": cost}
    write_json(root / f"data/responses/{system}/measures.json", told | measures)


def write_inputs(root, systems, posts=60, beams=(5,), test_seed=0, edit=None, references=1):
    """`systems` gives each the share of posts that it answers well; the rest get one dull response.

    The texts are random, so with two `references` a post, every metric of them fails the controls.
    Returns the posts, their references, and each system's responses.
    """
    random = np.random.default_rng(test_seed)

    def sentence():
        return [WORDS[number] for number in random.integers(len(WORDS), size=random.integers(4, 8))]

    test = [(sentence(), [sentence(), sentence()][:references]) for _ in range(posts)]
    post_ids = write_test_set(root, [(post, each) for post, replies in test for each in replies])
    luck = random.random(posts)
    said = {}
    for system, quality in systems.items():
        good = luck < quality
        said[system] = [refs[0][:-1] + post[:1] if ok else DULL for (post, refs), ok in zip(test, good, strict=True)]
        if edit:
            said[system] = [edit(words) for words in said[system]]
        likelihood = {"post_ids": post_ids, "loss": (30 + luck - 5 * good).tolist(), "tokens": [10] * posts}
        write_responses(
            root, system, post_ids, said[system], beams, likelihood=likelihood if system == "s2sa" else None
        )

    write(root / "data/rated/ratings.parquet", [], RATINGS_SCHEMA)
    write_json(root / "data/rated/imported.json", {"rows": []})
    save_segmenter(SegmentSettings("characters"), root, root / "data/segmenter")
    vectors = np.random.default_rng(1).normal(size=(len(WORDS), 8)).tolist()
    schema = pa.schema([("word", pa.string()), ("vector", pa.list_(pa.float32(), 8))])
    rows = [{"word": word, "vector": vector} for word, vector in zip(WORDS, vectors, strict=True)]
    write(root / "data/vectors/vectors.parquet", rows, schema)
    entries = {name: {"model": "m", "quality": quality} for name, quality in systems.items()}
    write_params(root, systems=entries, beams=list(beams))
    return [post for post, _ in test], [replies for _, replies in test], said


def run_metrics(root):
    with chdir(root):
        metrics.main()


def systems_of(root):
    """Each system's metrics at beam 5. Controls have no beam."""
    found = read_json(root / "reports/metrics.json")
    return {system: beams["beam5"] for system, beams in found.items() if "beam5" in beams}


def write_tiny_bert(folder, characters, layers=3):
    """A real BERT with random weights, which holds 32 tokens."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(characters))]
    BertTokenizer({piece: n for n, piece in enumerate(pieces)}, model_max_length=32).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 32, "max_position_embeddings": 32}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=layers, initializer_range=0.1, **sizes)
    BertModel(config).save_pretrained(folder)
    return folder
