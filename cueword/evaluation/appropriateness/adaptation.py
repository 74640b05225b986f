"""Draws from a corpus what the scorer is adapted on."""

import heapq
from collections import Counter
from collections.abc import Iterable
from functools import cache
from hashlib import blake2b

from tqdm import tqdm

from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import Language
from cueword.corpus.dialogue import Example
from cueword.evaluation.appropriateness.association import LEAST_PAIRS
from cueword.evaluation.appropriateness.networks import MOST_TOKENS
from cueword.evaluation.appropriateness.reading import TURNS, Group
from cueword.evaluation.appropriateness.scorer import RUNTIME, SETTINGS, Corpus, Scorer, fit
from cueword.evaluation.appropriateness.settings import ScorerSettings
from cueword.evaluation.appropriateness.texts import copied_share, tidy, units

MOST_PAIRS = 400_000  # that are learnt from
UNITS_A_PAIR = 64  # in BERT's sample, on average; a corpus of longer texts gives fewer pairs in the same time
COMMONEST, LEAST_USES = 100, 10  # the commonest responses are generic, if they are used that often


def adapt(
    examples: Iterable[Example],
    language: Language,
    settings: ScorerSettings = SETTINGS,
    runtime: RuntimeSettings = RUNTIME,
) -> Scorer:
    """The order of the examples does not matter. With none, this is `pretrained`."""
    read = tqdm(examples if settings.pairs else (), "Appropriateness (reading)", unit=" pairs", delay=2)
    ranked = ((_rank(post, said), tuple(context[1 - TURNS :]), post, said) for context, post, said in read)
    tidied = cache(tidy)
    drawn = [(context, tidied(post), tidied(said)) for _, context, post, said in heapq.nsmallest(MOST_PAIRS, ranked)]
    uses = Counter(reply for _, _, reply in dict.fromkeys(drawn) if units(reply))
    commonest = [reply for reply, count in uses.most_common(COMMONEST) if count >= LEAST_USES]

    sample, budget = list[Group](), UNITS_A_PAIR * settings.pairs
    for context, post, reply in dict.fromkeys(drawn):
        if len(sample) == settings.pairs or budget <= 0:
            break
        turns = (*map(tidy, context), post)
        if units(reply) and reply not in commonest and copied_share(turns, reply) < 1:
            sample.append(Group(turns, [reply]))
            budget -= sum(min(len(units(text)), MOST_TOKENS) for text in (" ".join(turns), reply, reply))
    # The heads must see how the association does on posts that it has not learnt.
    held = {group.turns[-1] for group in sample}
    others = list(dict.fromkeys((post, reply) for _, post, reply in drawn if post not in held))
    return fit(Corpus(sample, others if len(others) >= LEAST_PAIRS else [], commonest), language, settings, runtime)


def _rank(post: str, response: str) -> bytes:
    return blake2b(f"{post}\n{response}".encode(errors="replace"), digest_size=8).digest()
