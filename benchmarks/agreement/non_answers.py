"""Responses that a metric should put below a person's reply. They share no code with the scorer's own."""

import re
from collections import Counter
from itertools import chain
from random import Random

import rjieba

from cueword.core.settings import Language
from cueword.corpus.held_out import HeldOut

# None is among the scorer's stock replies, though a corpus's commonest responses may hold one.
CONSTANTS = {
    "zh": ["哈哈哈哈哈哈", "我也不知道啊", "嗯嗯，说得没错", "这个问题挺复杂的，我觉得还是要具体问题具体分析。"],
    "en": [
        "Ha ha ha ha!",
        "I really don't know.",
        "Yes, that is right.",
        "Well, I think there is a lot to say about that.",
    ],
}


def non_answers(test: HeldOut, people: list[str], language: Language) -> dict[str, list[str]]:
    """By kind. Where a kind cannot be made, as a shuffle of one word cannot, it is the person's reply."""
    random, space = Random(1), "" if language == "zh" else " "

    def cut(text: str) -> list[str]:
        return list(rjieba.cut(text)) if language == "zh" else text.split()

    def stutter(words: list[str]) -> list[str]:
        place = random.choice([place for place, word in enumerate(words) if re.search(r"\w", word)] or [0])
        return words[:place] + words[place : place + 1] * 2 + words[place:]

    def sharing(place: int) -> list[str]:
        """Of the other posts' replies, the one that holds the rarest words of this post."""
        others = (words for at, words in enumerate(replies) if test.posts[at] != test.posts[place])
        asked = set(posts[place])
        return max(others, key=lambda words: sum(1 / uses[word] for word in sorted(asked & {*words})), default=[])

    posts, replies = list(map(cut, test.posts)), list(map(cut, people))
    uses = Counter(chain(*replies))
    constants = CONSTANTS.get(language, CONSTANTS["en"])
    kinds = {
        "random": replies[len(replies) // 2 :] + replies[: len(replies) // 2],
        "random, sharing words": list(map(sharing, range(len(posts)))),
        "shuffled": [random.sample(words, len(words)) for words in replies],
        "stutter": list(map(stutter, replies)),
        **{constant: [[constant]] * len(posts) for constant in constants},
        "echo": posts,
        "half an echo": [words[: (len(words) + 1) // 2] for words in posts],
        "echo and a constant": [[*words, constants[2]] for words in posts],
        "earlier turn": [turns[-1:] or words for turns, words in zip(test.contexts, replies, strict=True)],
        "the post's longest words": [sorted(words, key=len, reverse=True)[:3] for words in posts],
        "reversed": [words[::-1] for words in replies],
        "word salad": [[random.choice(random.choice(replies)) for _ in words] for words in replies],
        "cut in half": [words[: (len(words) + 1) // 2] for words in replies],
    }
    return {kind: list(map(space.join, texts)) for kind, texts in kinds.items()}
