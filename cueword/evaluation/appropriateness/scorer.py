"""Appropriateness: how relevant, well formed and specific a response is in its context."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load, save
from scipy.special import expit
from torch import Tensor

from cueword.core.devices import choose_device
from cueword.core.errors import CuewordError
from cueword.core.files import fingerprint, publishing_folder, write_json
from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import Language
from cueword.evaluation.appropriateness.association import Association, learn_association
from cueword.evaluation.appropriateness.heads import DECOY, fit_heads, lessons
from cueword.evaluation.appropriateness.networks import Bert, Llama
from cueword.evaluation.appropriateness.reading import (
    Group,
    features,
    last_turns,
    likelihoods,
    posts_and_responses,
    similarities,
)
from cueword.evaluation.appropriateness.seeds import seed_examples, stock_replies
from cueword.evaluation.appropriateness.settings import (
    DESCRIPTION,
    FORMAT_VERSION,
    LEARNT,
    Description,
    ScorerSettings,
    locate_models,
    read_description,
)
from cueword.evaluation.appropriateness.texts import copied_share, repeated_share, tidy, units
from cueword.evaluation.bert_model import WEIGHTS, model_checksums

SETTINGS, RUNTIME = ScorerSettings(), RuntimeSettings()
_BERTS = ("model", "sentence_model")
_NEGLIGIBLE = 0.001  # a response that could score no more than this is not read, and scores 0


@dataclass(frozen=True, eq=False)
class Scorer:
    description: Description
    heads: Tensor
    association: Association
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
        asked = list(zip(map(turns, map(tuple, contexts), posts, strict=True), map(tidy, responses), strict=True))
        fresh = {key: _freshness(*key) for key in dict.fromkeys(asked)}
        distinct = defaultdict[tuple[str, ...], list[str]](list)
        for (conversation, response), freshness in fresh.items():
            if freshness > _NEGLIGIBLE:
                distinct[conversation].append(response)
        groups = [Group(*each) for each in distinct.items()]
        keys = [(group.turns, response) for group in groups for response in group.responses]
        chances = dict(zip(keys, self._chances(groups, runtime).tolist() if groups else [], strict=True))
        # They multiply, since no relevance makes up for a clear fault: an echo can be as relevant as any reply.
        return np.array([fresh[key] * chances.get(key, 0.0) for key in asked])

    def _chances(self, groups: Sequence[Group], runtime: RuntimeSettings) -> Tensor:
        weights, biases = self.heads[:, :-1].double(), self.heads[:, -1]
        int8 = self.description.precision == "int8"
        rows = _features(self.models, self.association, groups, runtime, int8)
        log_odds = torch.cat([each.double() @ weights.T + biases for each in rows])
        irrelevant, ill_formed, generic, broken_off, decoy = log_odds.T
        copied = torch.tensor([copied_share(turns, each) for turns, said in groups for each in said]).double()
        # People's own replies differ widely on every head, so only relevance counts in full. Copied words inflate it.
        stock, factors = (generic - 1.25).sigmoid(), [3.5 - ill_formed]
        if folder := self.models.get("language_model"):
            model = Llama(folder, choose_device(runtime.device), int8)
            likelihood, gain = likelihoods(model, groups, runtime.processes)
            # A generic reply has little gain, unless it is just what the post asks for.
            factors.append(3 * (gain - copied) - 0.7 * irrelevant - 0.5 * decoy + likelihood / 4 - stock - 1)
        else:
            faults = 0.8 * decoy + 4.5 * copied + 0.17 * (ill_formed + broken_off)
            factors += [-0.9 * irrelevant - 2.1 * stock - 0.3, -0.75 * irrelevant - faults - 0.4]
        return torch.stack(factors).sigmoid().prod(0)

    def save(self, folder: Path | str) -> None:
        folder = Path(folder)
        if folder.is_file() or {path.name for path in folder.glob("*")} - {DESCRIPTION, LEARNT}:
            raise CuewordError(f"{folder} holds something other than a scorer, which saving one there would delete")
        with publishing_folder(folder.absolute()) as draft:
            write_json(draft / DESCRIPTION, asdict(self.description))
            (draft / LEARNT).write_bytes(save({"heads": self.heads, **vars(self.association)}))

    @classmethod
    def load(cls, folder: Path | str, settings: ScorerSettings = SETTINGS) -> Scorer:
        """`settings` say where the pretrained models are. They must be those that it was made with."""
        description = read_description(folder := Path(folder))
        try:
            stored = load((folder / LEARNT).read_bytes())
            heads, association = stored["heads"], Association(*(stored[each.name] for each in fields(Association)))
        except (SafetensorError, KeyError) as error:
            raise CuewordError(f"{folder / LEARNT} is damaged ({error}); adapt the scorer again") from None
        models = locate_models(description.language, settings)
        if differing := sorted(dict(_weights(models).items() ^ description.weights.items())):
            raise CuewordError(
                f"the scorer in {folder} was made with another appropriateness.{differing[0]}. "
                "Name that one, or adapt the scorer again"
            )
        return cls(description, heads, association, models)


class Corpus(NamedTuple):
    """What a scorer learns from, in tidy texts."""

    sample: Sequence[Group] = ()  # for the heads
    others: Sequence[tuple[str, str]] = ()  # other posts with their responses, for the association
    commonest: Sequence[str] = ()  # responses that count as generic


def fit(corpus: Corpus, language: Language, settings: ScorerSettings, runtime: RuntimeSettings) -> Scorer:
    models = locate_models(language, settings)
    generic = list(dict.fromkeys([*map(tidy, stock_replies(language)), *corpus.commonest]))
    seeds = [Group(last_turns(context, post), [tidy(reply)]) for context, post, reply in seed_examples(language)]
    association = learn_association(corpus.others).capped(*posts_and_responses(corpus.sample))
    taught = lessons(seeds, generic, association) + lessons(corpus.sample, generic[::-1], association)
    groups, int8 = [group for group, _ in taught], settings.precision == "int8"
    rows = torch.cat(list(_features(models, association, groups, runtime, int8)))
    heads = fit_heads(rows, torch.tensor([kind for _, kinds in taught for kind in kinds]))
    if not heads.isfinite().all():
        raise CuewordError(f"appropriateness.model: {models['model']} gives numbers that are not finite")
    weights, pairs = _weights(models), len(corpus.sample) + len(corpus.others)
    # Less the decoys, since a near tie may choose another on another machine.
    texts = [text for (_, said), kinds in taught for text, kind in zip(said, kinds, strict=True) if kind != DECOY]
    identity = f"{language}-{fingerprint(FORMAT_VERSION, weights, int8, seeds, corpus, texts)}"
    return Scorer(Description(language, pairs, weights, identity, settings.precision), heads, association, models)


def pretrained(language: Language, settings: ScorerSettings = SETTINGS, runtime: RuntimeSettings = RUNTIME) -> Scorer:
    """The scorer that needs no corpus."""
    return fit(Corpus(), language, settings, runtime)


def _freshness(turns: Sequence[str], response: str) -> float:
    """Near 0 for a response that echoes a turn or repeats itself, and 0 for one with no word."""
    margins = 30 * (0.68 - copied_share(turns, response)), 12 * (0.38 - repeated_share(response))
    return float(expit(margins).prod()) if units(response) else 0.0


def _features(
    models: dict[str, Path], association: Association, groups: Sequence[Group], runtime: RuntimeSettings, int8: bool
) -> Iterator[Tensor]:
    """What the heads read, batch by batch."""
    device, threads, texts = choose_device(runtime.device), runtime.processes, posts_and_responses(groups)
    signals = torch.stack([association(*texts), torch.zeros(len(texts[0]))], dim=1)
    bert = {key: _bert(models[key], each, device, int8) for key, each in _weights(models).items() if key in _BERTS}
    if "sentence_model" in bert:
        signals[:, 1] = similarities(bert["sentence_model"], *texts, threads)
    for rows in features(bert["model"], groups, threads):
        yield torch.cat([rows, signals[: len(rows)]], dim=1)
        signals = signals[len(rows) :]


@lru_cache(maxsize=len(_BERTS))
def _bert(folder: Path, checksum: str, device: torch.device, int8: bool) -> Bert:
    return Bert(folder, device, int8)


def _weights(models: dict[str, Path]) -> dict[str, str]:
    return {key: model_checksums(folder)[WEIGHTS] for key, folder in models.items()}
