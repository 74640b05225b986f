"""Small inputs for the bertscore and metrics stages, in which a system is as good as a test says."""

from contextlib import chdir

import numpy as np
import pyarrow as pa
from ruamel.yaml import YAML

from cueword.core.files import fingerprint, write_json
from cueword.core.tables import write_table
from cueword.evaluation.ratings.returns import RATINGS_SCHEMA
from stages import metrics

WORDS = [first + second for first in "春夏秋冬东南西北" for second in "山水花草风云雨雪"]
DULL = ["春山", "春水"]


def write(path, rows, schema=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_table(path, pa.Table.from_pylist(rows, schema))


def write_params(root, **sections):
    YAML().dump(sections | {"scored_split": "test"}, root / "params.yaml")


def write_test_set(root, pairs):
    """`pairs` are (post, response), each a list of words."""
    words = [{"post_id": fingerprint(post), "post": post, "response": response} for post, response in pairs]
    write(root / "data/words/test.parquet", words)
    plain = [row | {"post": "".join(row["post"]), "response": "".join(row["response"])} for row in words]
    write(root / "data/pairs/test.parquet", plain)
    return list(dict.fromkeys(row["post_id"] for row in words))


def write_responses(root, run, post_ids, responses):
    rows = [
        {
            "post_id": post_id,
            "response": "".join(words),
            "words": words,
            "ids": [WORDS.index(word) + 2 if word in WORDS else 1 for word in words],
            "vocabulary_sizes": [60 - step for step in range(len(words) + 1)],
            "finished": len(words) < 7,
        }
        for post_id, words in zip(post_ids, responses, strict=True)
    ]
    write(root / f"data/responses/{run}.parquet", rows)


def write_inputs(root, systems, posts=60, beams=(5,), test_seed=0, bert="tiny@1", edit=None):
    """`systems` gives each the share of posts that it answers well; the rest get one dull response.

    Returns the posts, their references, and each system's responses.
    """
    random = np.random.default_rng(test_seed)

    def sentence():
        return [WORDS[number] for number in random.integers(len(WORDS), size=random.integers(4, 8))]

    test = [(sentence(), [sentence(), sentence()]) for _ in range(posts)]
    post_ids = write_test_set(root, [(post, each) for post, references in test for each in references])
    luck = random.random(posts)
    said, scores = {}, []
    for system, quality in systems.items():
        good = luck < quality
        said[system] = [refs[0][:-1] + post[:1] if ok else DULL for (post, refs), ok in zip(test, good, strict=True)]
        if edit:
            said[system] = [edit(words) for words in said[system]]
        for beam in beams:
            run = f"{system}-beam{beam}"
            write_responses(root, run, post_ids, said[system])
            f1 = 0.4 + 0.3 * good + luck / 10
            scores += [{"run": run, "post_id": i, "bertscore_l9": each} for i, each in zip(post_ids, f1, strict=True)]
        likelihood = {"post_ids": post_ids, "loss": (30 + luck - 5 * good).tolist(), "tokens": [10] * posts}
        cost = [{"beam": beam, "flops": 1e6 * beam, "activations": 1e3 * beam, "posts": 5} for beam in (1, *beams)]
        measures = {"likelihood": likelihood if system == "s2sa" else None, "cost": cost}
        write_json(root / f"data/measures/{system}.json", measures)

    write(root / "data/rated/ratings.parquet", [], RATINGS_SCHEMA)
    write(root / "data/bertscore/scores.parquet", scores)
    write_json(root / "data/bertscore/model.json", {"format_version": 1, "bert": bert})
    tokens = enumerate(["</s>", "<unk>", *WORDS])
    vocabulary = [{"text": text, "continues": False, "df": 99 - rank, "idf": rank / 10} for rank, text in tokens]
    write(root / "data/ids/vocabulary.parquet", vocabulary)
    vectors = np.random.default_rng(1).normal(size=(len(WORDS), 8)).tolist()
    schema = pa.schema([("word", pa.string()), ("vector", pa.list_(pa.float32(), 8))])
    rows = [{"word": word, "vector": vector} for word, vector in zip(WORDS, vectors, strict=True)]
    write(root / "data/vectors/vectors.parquet", rows, schema)
    write_params(root, systems={name: {"quality": quality} for name, quality in systems.items()}, beams=list(beams))
    return [post for post, _ in test], [references for _, references in test], said


def run_metrics(root):
    with chdir(root):
        metrics.main()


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
