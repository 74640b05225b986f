"""An index of the training pairs, which finds those whose post and context are most like a given one."""

import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, pairwise
from pathlib import Path
from typing import NamedTuple

import bm25s
import numpy as np
import pyarrow as pa
import regex
from numpy.typing import NDArray
from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.core.files import write_text
from cueword.core.tables import BATCH_ROWS, read_table, split_file, write_table
from cueword.corpus.held_out import read_held_out
from cueword.corpus.texts import text_key
from cueword.corpus.turns import Links, Numbers, read_column
from cueword.systems.bundle import INDEX, NOTICE
from cueword.text.words import SPACED_LETTER

CONTEXT_TURNS = 2
MOST_CHARACTERS = 1000  # of a turn; the last are read

_REPLIES, _POSTS, _CONTEXTS = "replies.parquet", "posts", "contexts"
_UNIT = regex.compile(rf"{SPACED_LETTER}+|[\p{{L}}\p{{So}}?]", regex.VERSION1)
_NOTICE = """\
This bundle holds corpus text: index/ has the training responses word for word, and the words of their posts.
The system gives those responses out. Share it, or serve it, only where you may share the corpus.
"""


class Match(NamedTuple):
    similarity: float  # from 0 to 1
    rows: range  # of the replies to one training post


class Index:
    def __init__(self, bundle: Path) -> None:
        folder = bundle / INDEX
        self.replies = read_table(folder / _REPLIES).combine_chunks()
        self._starts = np.flatnonzero(np.diff(self.replies["post"].to_numpy(), prepend=-1, append=-1))
        self._posts = _Field(folder / _POSTS)
        self.has_contexts = (folder / _CONTEXTS).exists()
        self._contexts = _Field(folder / _CONTEXTS) if self.has_contexts else None

    def nearest(self, post: str, context: Sequence[str], count: int, context_weight: float) -> list[Match]:
        """The `count` training posts that fit best, best first. Ties go to the earlier."""
        fits = self._posts.similarities(terms([post]))
        if self._contexts and context_weight and (said := terms([*filter(None, context)][-CONTEXT_TURNS:])):
            fits = (1 - context_weight) * fits + context_weight * self._contexts.similarities(said)
        places = _highest(fits, count)
        found = zip(fits[places].tolist(), self._starts[places], self._starts[places + 1], strict=True)
        return [Match(min(fit, 1.0), range(start, end)) for fit, start, end in found]


class _Field:
    """BM25 with k1 = 0 adds up the idf of the terms that two texts share. Divided by their sizes, that is a cosine."""

    def __init__(self, folder: Path) -> None:
        self._bm25 = bm25s.BM25.load(folder, mmap=True)
        self._scales = np.load(folder / "scales.npy")

    @staticmethod
    def write(folder: Path, texts: Iterable[Sequence[str]], total: int) -> None:
        vocabulary: dict[str, int] = defaultdict(count().__next__)
        bar = tqdm(texts, desc=f"indexing {folder.name}", total=total, unit_scale=True, delay=2)
        ids = [array("i", map(vocabulary.__getitem__, terms(turns))) for turns in bar]
        bm25 = bm25s.BM25(k1=0, csc_backend="scipy")
        bm25.index((ids, vocabulary), create_empty_token=False, show_progress=total > BATCH_ROWS)
        bm25.save(folder)
        sizes = np.zeros(total, np.float32)
        np.add.at(sizes, bm25.scores["indices"], bm25.scores["data"])
        np.save(folder / "scales.npy", np.where(sizes > 0, sizes, np.inf) ** -0.5)

    def similarities(self, asked: list[str]) -> NDArray[np.float32]:
        ids, starts = np.array(self._bm25.get_tokens_ids(asked), int), self._bm25.scores["indptr"]
        posts = np.pad(starts[ids + 1] - starts[ids], (0, len(asked) - len(ids)))  # that hold each term
        size = np.log((len(self._scales) + 1) / (posts + 0.5)).sum()  # by Lucene's idf, as in the index
        shared: NDArray[np.float32] = self._bm25.get_scores_from_ids(ids, weight_mask=self._scales)
        shared *= float(size or 1) ** -0.5
        return shared


def terms(turns: Sequence[str]) -> list[str]:
    """Each word and each pair of neighbours, once. In Chinese a word is a character, so no segmenter is needed."""
    found: list[str] = []
    for turn in turns:
        text = unicodedata.normalize("NFKC", turn[-MOST_CHARACTERS:]).casefold()
        units = _UNIT.findall(text) or [*text]  # a turn may be all punctuation
        found += [*units, *map(" ".join, pairwise(units))]
    return [*dict.fromkeys(found)]


def write_index(pairs: Path, bundle: Path, ids: pa.Array | None = None) -> None:
    """Of the training split in the folder `pairs`. `ids` are each training response's, for a model to read."""
    path, folder = split_file(pairs, "train"), bundle / INDEX
    links, texts = Links.read(path), read_column(path, "text").cast(pa.large_string()).combine_chunks()
    responses = texts[links.first_response :]
    examples = np.flatnonzero(~_held_out(pairs, links, texts))
    if not len(examples):
        raise CuewordError("there is nothing to retrieve: every training pair is a validation or a test pair too")

    # A post stands once. Those with no context come first, and then those whose first reply is commonest.
    post_ids, spellings = _numbered(read_column(path, "post_id")[links.first_response :]), _numbered(responses)
    _, firsts, owners = np.unique(post_ids[examples], return_index=True, return_inverse=True)
    firsts = examples[firsts]
    order = np.lexsort((-np.bincount(spellings)[spellings[firsts]], links.previous[links.posts[firsts]] >= 0))
    places, posts = order.argsort()[owners], links.posts[firsts[order]]
    examples = examples[places.argsort(kind="stable")]

    _Field.write(folder / _POSTS, ([text] for text in _listed(texts.take(posts))), len(posts))
    if (links.previous[posts] >= 0).any():
        contexts = ([texts[row].as_py() for row in links.context(post)[-CONTEXT_TURNS:]] for post in posts.tolist())
        _Field.write(folder / _CONTEXTS, contexts, len(posts))
    columns = {"post": np.sort(places).astype(np.int32), "response": responses.take(examples)}
    write_table(folder / _REPLIES, pa.table(columns if ids is None else columns | {"ids": ids.take(examples)}))
    write_text(bundle / NOTICE, _NOTICE)


def _held_out(pairs: Path, links: Links, texts: pa.Array) -> NDArray[np.bool_]:
    """Which training pairs are held out too, whatever their contexts. Ready-made splits may overlap."""
    replies = defaultdict[int, set[int]](set)
    for held_out in (read_held_out(pairs, split) for split in ("valid", "test")):
        for post, references in zip(held_out.posts, held_out.references, strict=True):
            replies[text_key(post)].update(map(text_key, references))
    posts = np.unique(links.posts)  # in a dialogue, most are the response of another example
    keys = zip(map(int, posts), map(text_key, _listed(texts.take(posts))), strict=True)
    barred = {row: replies[key] for row, key in keys if key in replies}
    found = np.isin(links.posts, [*barred])
    for example in np.flatnonzero(found):
        found[example] = text_key(texts[links.first_response + example].as_py()) in barred[links.posts[example]]
    return found


def _highest(values: NDArray[np.float32], count: int) -> Numbers:
    """The places of the highest values, in order. Ties go by place, on any CPU."""
    count = min(count, len(values))
    # Each of `count` columns has a value as high as this, and few values are higher.
    floor = values[: len(values) // count * count].reshape(-1, count).max(0).min()
    places = np.concatenate([np.flatnonzero(values > floor), np.flatnonzero(values == floor)[:count]])
    return places[np.argsort(-values[places], kind="stable")[:count]]


def _numbered(texts: pa.Array | pa.ChunkedArray) -> Numbers:
    """Equal texts get equal numbers, in the order of their first appearance."""
    numbers: Numbers = pa.chunked_array(texts).combine_chunks().dictionary_encode().indices.to_numpy()
    return numbers


def _listed(texts: pa.Array) -> Iterable[str]:
    return (text for start in range(0, len(texts), BATCH_ROWS) for text in texts.slice(start, BATCH_ROWS).to_pylist())
