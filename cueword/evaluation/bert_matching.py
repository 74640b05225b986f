"""BERTScore F1 (Zhang et al. 2020), idf-weighted, for many runs and layers from one pass over the text."""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from cueword.core.devices import choose_device, one_thread
from cueword.core.errors import CuewordError
from cueword.core.workers import Executor
from cueword.models.kernels.linear import frozen_linear

Sentence = tuple[int, ...]  # word-piece ids, from [CLS] to [SEP]; for an unknown piece, a negative hash of its text
Texts = Sequence[Sequence[str]]
_Post = tuple[int, Sequence[str], Sequence[str]]  # its matching, what each run said, and its references

SHARD_POSTS = 50  # embeddings are held for one shard at a time
BATCH_TOKENS = {"cpu": 512, "cuda": 8192}


class Bert:
    def __init__(self, folder: Path, layers: Sequence[int], device: torch.device, int8: bool = False) -> None:
        import transformers

        transformers.logging.set_verbosity_error()  # else it lists the pretraining heads, which go unused
        transformers.logging.disable_progress_bar()
        try:
            self.tokeniser = transformers.AutoTokenizer.from_pretrained(folder, local_files_only=True)
            model, loading = transformers.AutoModel.from_pretrained(
                folder, local_files_only=True, use_safetensors=True, dtype=torch.float32, output_loading_info=True
            )
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise CuewordError(f"bertscore.model: {folder} does not load ({error}); fetch it again") from None
        # transformers fills missing weights with random numbers, which would still give plausible scores.
        if missing := sorted(name for name in loading["missing_keys"] if not name.startswith("pooler.")):
            raise CuewordError(f"bertscore.model: the weights in {folder} lack {missing[0]}, which its config needs")
        self.model = model.to(device).eval()
        for layer in self.model.modules():
            if type(layer) is torch.nn.Linear:
                layer.forward = frozen_linear(layer.weight.detach(), layer.bias, int8)  # type: ignore[method-assign,assignment]
        self.layers = list(layers)
        self.device = device
        # bert-base-chinese has no capitals, yet its tokeniser does not lower-case.
        self._lower = self.tokeniser.unk_token in self.tokeniser.tokenize("A")

    def encode(self, texts: Iterable[str]) -> dict[str, Sentence]:
        """A text too long for the model is cut to fit."""
        distinct = list(dict.fromkeys(texts))
        limit = min(self.tokeniser.model_max_length, self.model.config.max_position_embeddings)
        plain = [text.strip().lower() if self._lower else text.strip() for text in distinct]
        found = self.tokeniser(plain, truncation=True, max_length=limit, return_offsets_mapping=True)
        unknown = self.tokeniser.unk_token_id
        return {
            text: tuple(
                ~zlib.crc32(read[start:end].encode()) if piece == unknown else piece
                for piece, (start, end) in zip(pieces, spans, strict=True)
            )
            for text, read, pieces, spans in zip(
                distinct, plain, found["input_ids"], found["offset_mapping"], strict=True
            )
        }

    def embed(self, sentences: Iterable[Sentence], threads: int) -> Iterator[tuple[Sentence, Tensor]]:
        """Unit vectors (layers, tokens, width). Batches go by length, so that little is padding."""
        waiting, batches = sorted(sentences, key=lambda sentence: (-len(sentence), sentence)), []
        while waiting:
            size = max(1, BATCH_TOKENS[self.device.type] // len(waiting[0]))
            batches.append(waiting[:size])
            del waiting[:size]
        # A thread for each batch shares one copy of the model, and no sum depends on how many threads there are.
        with ThreadPoolExecutor(threads if self.device.type == "cpu" else 1) as pool:
            for batch, vectors in zip(batches, pool.map(self._embed, batches), strict=True):
                yield from zip(batch, vectors, strict=True)

    @torch.inference_mode()
    def _embed(self, batch: list[Sentence]) -> list[Tensor]:
        ids = [[self.tokeniser.unk_token_id if piece < 0 else piece for piece in sentence] for sentence in batch]
        inputs = self.tokeniser.pad({"input_ids": ids}, padding_side="right", return_tensors="pt")
        hidden = self.model(**inputs.to(self.device), output_hidden_states=True).hidden_states
        states = torch.nn.functional.normalize(torch.stack([hidden[layer] for layer in self.layers], 1), dim=-1)
        # A view would keep the whole batch alive.
        return [vectors[:, : len(sentence)].clone() for sentence, vectors in zip(batch, states, strict=True)]


@dataclass(frozen=True)
class BertSource:
    """What a worker needs to load BERT. `identity` tells a worker that outlives a run when to load it anew."""

    folder: Path
    identity: str
    layers: tuple[int, ...]
    device: str
    threads: int = 1
    int8: bool = False


class _Side(NamedTuple):
    """The responses to a post, or its references."""

    ids: Tensor
    vectors: Tensor
    weights: Tensor


class Matching(NamedTuple):
    """Responses, and what they are held against."""

    runs: Texts
    references: Texts
    idf_from: Sequence[str] = ()  # if not from `references`
    rows: Sequence[int] = ()  # where its posts are among those of the first matching, if it has only some


def bert_scores(source: BertSource, *matchings: Matching, execute: Executor = map) -> list[NDArray[np.float64]]:
    """For each matching, F1 against the best reference, as (runs, posts, layers). An empty text scores 0."""
    shards: list[list[_Post]] = [[] for _ in range(0, len(matchings[0].references), SHARD_POSTS)]
    for index, (runs, references, _, rows) in enumerate(matchings):
        posts = zip(rows or range(len(references)), zip(*runs, strict=True), references, strict=True)
        for row, said, wanted in posts:
            shards[row // SHARD_POSTS].append((index, said, wanted))
    idf_from = [tuple(each.idf_from or chain(*each.references)) for each in matchings]
    done = tqdm(execute(partial(_score_shard, source, idf_from), shards), "BERTScore", len(shards), unit=" shards")
    scores: list[list[NDArray[np.float32]]] = [[] for _ in matchings]
    for (index, _, _), post in zip(chain(*shards), chain(*done), strict=True):
        scores[index].append(post)
    return [np.stack(posts, axis=1, dtype=np.float64) for posts in scores]


@lru_cache(maxsize=1)
def load_bert(source: BertSource) -> Bert:
    return Bert(source.folder, source.layers, choose_device(source.device), source.int8)


@torch.inference_mode()
def _score_shard(source: BertSource, idf_from: list[tuple[str, ...]], posts: list[_Post]) -> list[NDArray[np.float32]]:
    """Each distinct sentence is embedded once."""
    bert = load_bert(source)
    ids = bert.encode(text for _, said, wanted in posts for text in (*said, *wanted))
    sentences = set(ids.values())
    weights = [_idf_weights(sentences, _frequencies(source, texts), len(texts), bert.device) for texts in idf_from]
    with one_thread():
        vectors = dict(bert.embed(sentences, source.threads))

        def side(texts: Sequence[str], index: int) -> _Side:
            return _pad([ids[text] for text in texts], vectors, weights[index])

        return [_best_f1(side(said, index), side(wanted, index)).cpu().numpy() for index, said, wanted in posts]


@lru_cache(maxsize=2)
def _frequencies(source: BertSource, references: tuple[str, ...]) -> Counter[int]:
    """In how many references each word piece occurs."""
    ids = load_bert(source).encode(references)
    return Counter(piece for text in references for piece in set(ids[text]))


def _idf_weights(
    sentences: set[Sentence], frequency: Counter[int], references: int, device: torch.device
) -> dict[Sentence, Tensor]:
    """Each sentence's weights sum to 1, or to 0 if it has nothing to weigh, as [CLS] [SEP] has not."""
    weights = {}
    for sentence in sentences:
        idf = [math.log((references + 1) / (frequency[piece] + 1)) for piece in sentence]
        weights[sentence] = torch.tensor(idf, device=device) / (sum(idf) or 1)
    return weights


def _pad(sentences: list[Sentence], held: dict[Sentence, Tensor], weights: dict[Sentence, Tensor]) -> _Side:
    """Pad with copies of [SEP] that weigh nothing: a repeated token changes no maximum, so no mask is needed."""
    places = torch.arange(max(map(len, sentences)))
    vectors = torch.stack([held[sentence][:, places.clamp(max=len(sentence) - 1)] for sentence in sentences])
    ids = pad_sequence([torch.tensor(sentence, device=vectors.device) for sentence in sentences], batch_first=True)
    return _Side(ids, vectors, pad_sequence([weights[sentence] for sentence in sentences], batch_first=True))


def _best_f1(said: _Side, wanted: _Side) -> Tensor:
    cosines = torch.einsum("cliw,rljw->crlij", said.vectors, wanted.vectors)  # candidate, reference, layer, 2 tokens
    ours, theirs = said.ids[:, None, None, :, None], wanted.ids[None, :, None, None, :]
    cosines.masked_fill_((ours < 0) & (theirs < 0) & (ours != theirs), 0)  # to BERT, all unknown pieces are one
    precision = torch.einsum("crli,ci->crl", cosines.amax(4), said.weights)
    recall = torch.einsum("crlj,rj->crl", cosines.amax(3), wanted.weights)
    return (2 * precision * recall / (precision + recall)).nan_to_num(0.0).amax(1)
