"""Runs the pretrained models over conversations, in batches that share the cores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize, pad
from tqdm import tqdm

from cueword.core.devices import keep_freed_memory, one_thread
from cueword.evaluation.appropriateness.networks import MOST_TOKENS, Bert, Llama, Network, Text
from cueword.evaluation.appropriateness.texts import capitalised, tidy

TURNS = 3  # that the models read: the post and those just before it
MOST_GAIN = 3.0  # nats
BATCH_TOKENS = {"cpu": 400, "cuda": 4096}

Batch = list[Text]


class Group(NamedTuple):
    """Tidy texts: a conversation that ends with its post, and responses to it."""

    turns: tuple[str, ...]
    responses: Sequence[str]


def last_turns(context: Sequence[str], post: str) -> tuple[str, ...]:
    return tuple(map(tidy, [*context[1 - TURNS :], post]))


def posts_and_responses(groups: Sequence[Group]) -> tuple[list[str], list[str]]:
    return [turns[-1] for turns, said in groups for _ in said], [each for _, said in groups for each in said]


def features(bert: Bert, groups: Sequence[Group], threads: int) -> Iterator[Tensor]:
    """A row for each response, batch by batch: its mean state at two thirds of the depth, the last state of
    [CLS], and the next-sentence head's log-odds."""

    def read(batch: Batch) -> Tensor:
        layers = list(bert.states(batch))
        inner = zip(batch, layers[(2 * len(layers) - 1) // 3], strict=True)
        means = torch.stack([states[-text.response_tokens :].mean(0) for text, states in inner])
        starts = torch.stack([states[0] for states in layers[-1]])
        return torch.cat([means, starts, bert.follows(starts)[:, None]], dim=1)

    pairs = (bert.text(" ".join(turns[-TURNS:]), response) for turns, said in groups for response in said)
    return _run(bert, read, _bert_batches(bert, pairs), threads)


def similarities(encoder: Bert, posts: Sequence[str], responses: Sequence[str], threads: int) -> Tensor:
    """The cosine of each post's sentence vector with its response's."""

    def read(batch: Batch) -> Tensor:
        *_, states = encoder.states(batch)
        return torch.stack([each.mean(0) for each in states])

    places = {text: place for place, text in enumerate(dict.fromkeys(chain(posts, responses)))}
    vectors = torch.cat(list(_run(encoder, read, _bert_batches(encoder, map(encoder.text, places)), threads)))
    asked, said = (vectors[[places[text] for text in side]] for side in (posts, responses))
    return cosine_similarity(asked, said)


def likelihoods(model: Llama, groups: Sequence[Group], threads: int) -> tuple[Tensor, Tensor]:
    """Each response's log-probability in its context, and its gain over that with no context, in nats a token.

    Turns are quoted, as in a novel. The first tokens weigh up to three times as much, since they take up the post.
    A token's gain is capped, or one rare word that is copied from the context would outweigh all the rest.
    """

    def read(batch: Batch) -> Tensor:
        rows = model.log_probabilities(batch)
        return torch.stack([pad(each, (0, MOST_TOKENS - len(each)), value=torch.nan) for each in rows])

    def given(asked: Sequence[Group]) -> Tensor:
        contexts = ("".join(f'"{capitalised(turn)}"\n' for turn in turns[-TURNS:]) + '"' for turns, _ in asked)
        responses = ([f'{capitalised(each)}"' for each in said] for _, said in asked)
        return torch.cat(list(_run(model, read, _llama_batches(model, zip(contexts, responses, strict=True)), threads)))

    _, responses = posts_and_responses(groups)
    places = {text: place for place, text in enumerate(dict.fromkeys(responses))}
    in_context, alone = given(groups), given([Group((), list(places))])
    gains = (in_context - alone[[places[text] for text in responses]]).clamp(-MOST_GAIN, MOST_GAIN)
    weights = normalize((1 + 2 * 0.6 ** torch.arange(MOST_TOKENS)) * ~in_context.isnan(), p=1)
    return (in_context * weights).nansum(1), (gains * weights).nansum(1)


def _run(network: Network, read: Callable[[Batch], Tensor], batches: Iterable[Batch], threads: int) -> Iterator[Tensor]:
    """A thread for each batch shares one copy of the model, and no sum depends on how many threads there are."""
    batches = list(batches)
    keep_freed_memory()
    with one_thread(), ThreadPoolExecutor(threads if network.device.type == "cpu" else 1) as pool:
        done = pool.map(lambda batch: read(batch).cpu(), batches)
        yield from tqdm(done, f"Appropriateness ({type(network).__name__})", len(batches), unit=" batches", delay=2)


def _bert_batches(network: Bert, texts: Iterable[Text]) -> Iterator[Batch]:
    batch, tokens = Batch(), 0
    for text in texts:
        batch.append(text)
        if (tokens := tokens + len(text.ids)) >= BATCH_TOKENS[network.device.type]:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch


def _llama_batches(network: Llama, groups: Iterable[tuple[str, Sequence[str]]]) -> Iterator[Batch]:
    """A group is parted only if it fills two batches, since its context must then be read again."""
    size, batch, tokens = BATCH_TOKENS[network.device.type], Batch(), 0
    for context, responses in groups:
        place = None
        for response in responses:
            if tokens >= (size if place is None else 2 * size):
                yield batch
                batch, tokens, place = [], 0, None
            if place is None:
                place = len(batch)
                batch.append(network.context(context))
                tokens += len(batch[-1].ids)
            batch.append(network.response(response, batch, place))
            tokens += len(batch[-1].ids)
    if batch:
        yield batch
