"""Runs the pretrained models over conversations, in batches that share the cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import torch
from torch import Tensor
from tqdm import tqdm

from cueword.core.devices import one_thread
from cueword.evaluation.appropriateness.networks import Bert, Llama, Text
from cueword.evaluation.appropriateness.texts import capitalised, tidy

TURNS = 3  # that the models read: the post and those just before it
BATCH_TOKENS = {"cpu": 400, "cuda": 4096}


class Group(NamedTuple):
    """Tidy texts: a conversation that ends with its post, and responses to it."""

    turns: tuple[str, ...]
    responses: Sequence[str]


def last_turns(context: Sequence[str], post: str) -> tuple[str, ...]:
    return tuple(map(tidy, [*context[1 - TURNS :], post]))


def features(bert: Bert, groups: Sequence[Group], threads: int) -> Iterator[Tensor]:
    """A row for each response, batch by batch. The last column is the next-sentence head's log-odds."""

    def read(batch: list[Text]) -> Tensor:
        said = [place for place, text in enumerate(batch) if text.context is not None]
        layers = list(bert.states(batch))
        means = torch.stack([layers[(2 * len(layers) - 1) // 3][place][1:].mean(0) for place in said])
        starts = torch.stack([layers[-1][place][0] for place in said])
        return torch.cat([means, starts, bert.follows(starts)[:, None]], dim=1).cpu()

    return _in_batches(bert, [(" ".join(turns), responses) for turns, responses in groups], read, threads)


def gains(model: Llama, groups: Sequence[Group], threads: int) -> Tensor:
    """How much likelier its context makes each response, in nats a token. Turns are quoted, as in a novel."""

    def read(batch: list[Text]) -> Tensor:
        return torch.stack([each.mean() for each in model.log_probabilities(batch)]).cpu()

    def likelihoods(asked: Sequence[Group]) -> Tensor:
        quoted = [
            ("".join(f'"{capitalised(turn)}"\n' for turn in turns) + '"', [f'{capitalised(each)}"' for each in said])
            for turns, said in asked
        ]
        return torch.cat(list(_in_batches(model, quoted, read, threads)))

    responses = [response for group in groups for response in group.responses]
    distinct = list(dict.fromkeys(responses))
    alone = dict(zip(distinct, likelihoods([Group((), distinct)]).tolist(), strict=True))
    return likelihoods(groups) - torch.tensor([alone[response] for response in responses])


def _in_batches(
    network: Bert | Llama,
    groups: Sequence[tuple[str, Sequence[str]]],
    read: Callable[[list[Text]], Tensor],
    threads: int,
) -> Iterator[Tensor]:
    batches = list(_batches(network, groups))
    # A thread for each batch shares one copy of the model, and no sum depends on how many threads there are.
    with one_thread(), ThreadPoolExecutor(threads if network.device.type == "cpu" else 1) as pool:
        done = pool.map(torch.inference_mode()(read), batches)
        yield from tqdm(done, f"Appropriateness ({type(network).__name__})", len(batches), unit=" batches", delay=2)


def _batches(network: Bert | Llama, groups: Sequence[tuple[str, Sequence[str]]]) -> Iterator[list[Text]]:
    """A group is parted only if it fills two batches, since its context must then be read again."""
    size, batch, tokens = BATCH_TOKENS[network.device.type], list[Text](), 0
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
