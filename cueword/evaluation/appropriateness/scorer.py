"""Appropriateness: the chance that a response is a person's reply to its context, and no kind of non-answer."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor
from torch.nn.functional import softplus

from cueword.core.devices import choose_device
from cueword.core.errors import CuewordError
from cueword.core.files import fingerprint, publishing_folder, write_json
from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import Language
from cueword.evaluation.appropriateness.heads import fit_heads, lessons
from cueword.evaluation.appropriateness.networks import Bert, Llama
from cueword.evaluation.appropriateness.reading import TURNS, Group, features, gains, last_turns
from cueword.evaluation.appropriateness.seeds import seed_examples, stock_replies
from cueword.evaluation.appropriateness.settings import (
    DESCRIPTION,
    HEADS,
    Description,
    ScorerSettings,
    locate_models,
    read_description,
)
from cueword.evaluation.appropriateness.texts import copied_share, repeated_share, tidy, units
from cueword.evaluation.bert_model import WEIGHTS, model_checksums

RECIPE = 1  # part of every identity: raise it when a change here changes scores
SETTINGS, RUNTIME = ScorerSettings(), RuntimeSettings()


@dataclass(frozen=True, eq=False)
class Scorer:
    description: Description
    heads: Tensor
    models: dict[str, Path]

    @property
    def language(self) -> Language:
        return self.description.language

    @property
    def identity(self) -> str:
        return self.description.identity

    def score(
        self,
        contexts: Sequence[Sequence[str]],
        posts: Sequence[str],
        responses: Sequence[str],
        runtime: RuntimeSettings = RUNTIME,
    ) -> NDArray[np.float64]:
        """From 0 to 1; a response with no word or emoji has 0. Give all systems at once, and a post is read once."""
        if not len(contexts) == len(posts) == len(responses):
            raise CuewordError(f"there are {len(contexts)} contexts, {len(posts)} posts and {len(responses)} responses")
        turns = lru_cache(maxsize=None)(lambda context, post: tuple(map(tidy, [*context, post])))
        asked = list(zip(map(turns, map(tuple, contexts), posts), map(tidy, responses), strict=True))
        distinct = defaultdict[tuple[str, ...], dict[str, None]](dict)
        for conversation, response in asked:
            if units(response):
                distinct[conversation][response] = None
        groups = [Group(conversation, list(said)) for conversation, said in distinct.items()]
        keys = [(group.turns, response) for group in groups for response in group.responses]
        scores = dict(zip(keys, self._chances(groups, runtime).tolist() if groups else [], strict=True))
        return np.array([scores.get(key, 0.0) for key in asked])

    def _chances(self, groups: Sequence[Group], runtime: RuntimeSettings) -> Tensor:
        device, recent = choose_device(runtime.device), [Group(turns[-TURNS:], said) for turns, said in groups]
        rows = features(
            _bert(self.models["model"], self.description.weights["model"], device), recent, runtime.processes
        )
        weights, biases = self.heads[:, :-1].double(), self.heads[:, -1]
        irrelevant, ill_formed, generic = torch.cat([each.double() @ weights.T + biases for each in rows]).T
        if folder := self.models.get("language_model"):
            irrelevant = irrelevant / 2 - 2 * (gains(Llama(folder, device), recent, runtime.processes) - 0.3)
        shares = [(copied_share(turns, each), repeated_share(each)) for turns, said in groups for each in said]
        copied, repeated = torch.tensor(shares, dtype=torch.float64).T
        faults = torch.stack([ill_formed - 1, generic, 24 * (copied - 0.65), 14 * (repeated - 0.3)])
        return torch.sigmoid(1 - irrelevant - softplus(faults).sum(0))

    def save(self, folder: Path | str) -> None:
        folder = Path(folder)
        if folder.is_file() or {path.name for path in folder.glob("*")} - {DESCRIPTION, HEADS}:
            raise CuewordError(f"{folder} holds something other than a scorer, which saving one there would delete")
        with publishing_folder(folder.absolute()) as draft:
            write_json(draft / DESCRIPTION, asdict(self.description))
            (draft / HEADS).write_bytes(save({"heads": self.heads}))

    @classmethod
    def load(cls, folder: Path | str, settings: ScorerSettings = SETTINGS) -> "Scorer":
        """`settings` say where the pretrained models are. They must be those that it was made with."""
        description = read_description(folder := Path(folder))
        try:
            heads = load_file(folder / HEADS)["heads"]
        except (SafetensorError, KeyError) as error:
            raise CuewordError(f"{folder / HEADS} is damaged ({error}); adapt the scorer again") from None
        models = locate_models(description.language, settings)
        if differing := sorted(dict(_weights(models).items() ^ description.weights.items())):
            raise CuewordError(
                f"the scorer in {folder} was made with another appropriateness.{differing[0]}. "
                "Name that one, or adapt the scorer again"
            )
        return cls(description, heads, models)

    @classmethod
    def fit(
        cls,
        language: Language,
        pairs: Sequence[Group],
        commonest: Sequence[str],
        settings: ScorerSettings,
        runtime: RuntimeSettings,
    ) -> "Scorer":
        """On the built-in examples and `pairs`. The `commonest` responses of a corpus count as generic."""
        models = locate_models(language, settings)
        weights, generic = _weights(models), list(dict.fromkeys([*map(tidy, stock_replies(language)), *commonest]))
        seeds = [Group(last_turns(context, post), [tidy(reply)]) for context, post, reply in seed_examples(language)]
        taught = lessons(seeds, generic) + lessons(pairs, generic[::-1])
        bert = _bert(models["model"], weights["model"], choose_device(runtime.device))
        rows = torch.cat(list(features(bert, [group for group, _ in taught], runtime.processes)))
        heads = fit_heads(rows, torch.tensor([kind for _, kinds in taught for kind in kinds]))
        if not heads.isfinite().all():
            raise CuewordError(f"appropriateness.model: {models['model']} gives numbers that are not finite")
        identity = f"{language}-{len(pairs)}-{fingerprint(RECIPE, weights, taught)}"
        return cls(Description(language, len(pairs), weights, identity), heads, models)


def pretrained(language: Language, settings: ScorerSettings = SETTINGS, runtime: RuntimeSettings = RUNTIME) -> Scorer:
    """The scorer that needs no corpus."""
    return Scorer.fit(language, [], [], settings, runtime)


@lru_cache(maxsize=1)
def _bert(folder: Path, checksum: str, device: torch.device) -> Bert:
    return Bert(folder, device)


def _weights(models: dict[str, Path]) -> dict[str, str]:
    return {key: model_checksums(folder)[WEIGHTS] for key, folder in models.items()}
