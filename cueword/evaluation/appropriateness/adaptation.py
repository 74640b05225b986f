"""Adapts the scorer to a corpus, of which it holds only a sample in memory."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b

from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import Language
from cueword.corpus.dialogue import Example
from cueword.evaluation.appropriateness.networks import MOST_TOKENS
from cueword.evaluation.appropriateness.reading import Group, last_turns
from cueword.evaluation.appropriateness.scorer import RUNTIME, SETTINGS, Scorer
from cueword.evaluation.appropriateness.settings import ScorerSettings
from cueword.evaluation.appropriateness.texts import copied_share, tidy, units

COMMONEST, LEAST_POSTS, SHORT = 100, 10, 40  # generic: the 100 short responses that most posts share, if 10 do
UNITS_A_PAIR = 64  # on average; a corpus of longer texts gives fewer pairs, in the same time


def adapt(
    examples: Iterable[Example],
    language: Language,
    settings: ScorerSettings = SETTINGS,
    runtime: RuntimeSettings = RUNTIME,
) -> Scorer:
    """The order of the examples does not matter. With none, this is `pretrained`."""
    counts = Counter[str]()

    def ranked() -> Iterator[tuple[bytes, tuple[str, ...], str, str]]:
        for context, post, response in examples if settings.pairs else ():
            if len(response) <= SHORT:
                counts[response] += 1
            rank = blake2b(f"{post}\n{response}".encode(errors="replace"), digest_size=8).digest()
            yield rank, tuple(context[-2:]), post, response

    drawn = heapq.nsmallest(2 * settings.pairs, ranked())  # some will be left out
    common = heapq.nsmallest(COMMONEST, ((-count, text) for text, count in counts.items() if count >= LEAST_POSTS))
    commonest = [tidy(text) for _, text in common]
    pairs, budget = list[Group](), UNITS_A_PAIR * settings.pairs
    for _, context, post, response in dict.fromkeys(drawn):
        turns, reply = last_turns(context, post), tidy(response)
        if len(pairs) == settings.pairs or budget <= 0:
            break
        if units(reply) and reply not in commonest and copied_share(turns, reply) < 1:
            pairs.append(Group(turns, [reply]))
            budget -= sum(min(len(units(text)), MOST_TOKENS) for text in (" ".join(turns), reply, reply))
    return Scorer.fit(language, pairs, commonest, settings, runtime)
