"""Small vocabularies, models and corpora of ids."""

import numpy as np
import pyarrow as pa
import torch

from cueword.core.tables import write_table
from cueword.corpus.turns import turns_schema
from cueword.models.batch import Examples
from cueword.models.storage import build_model
from cueword.text.arrays import TABLES, save_arrays
from cueword.text.cues import cue_labels
from cueword.text.ragged import ID_LIST, Ragged
from cueword.text.vocabulary import VOCABULARY_SCHEMA, Vocabulary

CPU = torch.device("cpu")


def vocabulary(size, continuing=()):
    """Token i has idf i / 10."""
    rows = [(f"w{i}", i in continuing, i > 1 and i not in continuing, 1, size - i, i / 10) for i in range(size)]
    return Vocabulary(pa.table(list(zip(*rows, strict=True)), schema=VOCABULARY_SCHEMA))


def tables(kind, size, function_words=4):
    if kind == "dvs2s":
        return {"function_words": torch.arange(function_words), "content_words": torch.arange(function_words, size)}
    if kind == "s2sa_pmi":  # token q has one entry, for the word of its own id
        return {
            "eligible": torch.arange(2, size),
            "row_starts": torch.tensor([0, 0, *range(size - 1)]),
            "columns": torch.arange(size - 2, dtype=torch.int32),
            "pmi": torch.arange(1.0, size - 1),
        }
    return {}


def model(kind, size, seed=0, spread=0.5, **settings):
    """Weights are drawn wide, so that every input moves the output."""
    torch.manual_seed(seed)
    made = build_model(kind, {"embedding": 6, "hidden": 8, "dropout": 0.0} | settings, size, tables(kind, size), "toy")
    if spread:
        for parameter in made.parameters():
            parameter.data.normal_(std=spread)
    return made.eval()


def texts(count, size, longest, seed=0):
    """Ids are drawn log-uniformly, as a language's are."""
    random = np.random.default_rng(seed)
    lengths = random.integers(1, longest + 1, count)
    return [np.exp(random.uniform(np.log(2), np.log(size), length)).astype(int).tolist() for length in lengths]


def examples(posts, responses, kind="cwdsv"):
    if kind == "s2sa_pmi":  # the cue that the toy table gives
        cues = Ragged.from_lists([[max(post)] * (len(y) + 1) for post, y in zip(posts, responses, strict=True)])
    else:
        cues = cue_labels(Ragged.from_lists(responses))
    return Examples(Ragged.from_lists(posts), Ragged.from_lists(responses), cues)


def whole_batch(posts, responses, kind="cwdsv"):
    return examples(posts, responses, kind).batch(np.arange(len(posts)), CPU)


def write_split(path, dialogues):
    """Each dialogue is a list of turns, of which the last is the response."""
    turns, responses = [], []
    for number, (*earlier, response) in enumerate(dialogues):
        for place, turn in enumerate(earlier):
            turns.append((turn, len(turns) - 1 if place else -1, None, False))
        responses.append((response, len(turns) - 1, f"p{number}", False))
    write_table(path, pa.table(list(zip(*turns, *responses, strict=True)), schema=turns_schema(ID_LIST)))


def write_ids(ids, size, posts, train, valid, contexts=None):
    ids.mkdir(parents=True, exist_ok=True)
    for split, responses in (("train", train), ("valid", valid), ("test", valid[:5])):
        rows = zip(contexts or [[]] * len(posts), posts, responses, strict=False)
        write_split(ids / f"{split}.parquet", [[*context, post, response] for context, post, response in rows])
    write_table(ids / "vocabulary.parquet", vocabulary(size).table)


def write_labels(labels, kind, size, posts, train, valid):
    labels.mkdir(parents=True, exist_ok=True)
    for split, responses in (("train", train), ("valid", valid)):
        cues = examples(posts[: len(responses)], responses, kind).cues
        write_table(labels / f"{split}.parquet", pa.table({"cues": cues.to_arrow()}))
    if fixed := tables(kind, size):
        save_arrays({name: table.numpy() for name, table in fixed.items()}, labels / TABLES)


def write_embeddings(folder, ids=(2, 3), vectors=((1.0, 0.0), (0.0, 1.0))):
    folder.mkdir(parents=True, exist_ok=True)
    column = pa.array(np.asarray(vectors).tolist(), pa.list_(pa.float32(), len(vectors[0])))
    write_table(folder / "embeddings.parquet", pa.table({"id": pa.array(ids, pa.int32()), "vector": column}))
