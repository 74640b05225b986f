"""Ways to spoil a real reply, from which the scorer learns what a bad one looks like."""

from random import Random

import regex
import rjieba

from cueword.evaluation.appropriateness.texts import tidy

_ENDING = regex.compile(r"[\p{P}\s]*$")


def words(text: str) -> list[str]:
    """Each with the space that parts it from the next, if its language has one."""
    if regex.search(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]", text):
        return list(rjieba.cut(text))
    return [f"{word} " for word in text.split()]


def shuffle(said: list[str], other: list[str], random: Random) -> list[str]:
    return random.sample(said, len(said))


def stutter(said: list[str], other: list[str], random: Random) -> list[str]:
    start = random.randrange(len(said))
    end = start + random.randint(1, 3)
    return said[:end] + said[start:end] * random.randint(1, 2) + said[end:] * random.randint(0, 1)


def garble(said: list[str], other: list[str], random: Random) -> list[str]:
    """A third of the words are another reply's, as when a weak model samples."""
    places = random.sample(range(len(said)), len(said) // 3 + 1)
    return [random.choice(other) if place in places else word for place, word in enumerate(said)]


def splice(said: list[str], other: list[str], random: Random) -> list[str]:
    """It breaks off, and perhaps ends as another reply does."""
    return said[: len(said) // 2 + 1] + other[len(other) // 2 :] * random.randint(0, 1)


def broken_off(response: str, random: Random) -> str:
    """Between a quarter and three quarters of its words."""
    said = words(_ENDING.sub("", response))
    return tidy("".join(said[: max(1, random.randint(len(said) // 4, 3 * len(said) // 4))])) if said[1:] else response


def planted(post: str, other: str, random: Random) -> str:
    """A reply to another post, with a word of this post in place of one of its own."""
    said, asked = words(other), words(_ENDING.sub("", post) or post)
    if not (said and asked):
        return other
    said[random.choice(_longer(said))] = asked[random.choice(_longer(asked))]
    return tidy("".join(said))


def _longer(said: list[str]) -> list[int]:
    """The places of the words that are likely to carry a topic."""
    long = [place for place, word in enumerate(said) if len(word.encode()) > 4]
    return long or [*range(len(said))]


def corruptions(response: str, other: str, random: Random) -> list[str]:
    """A shuffle and one other kind. The last punctuation stays in place, or it alone would give them away."""
    body = _ENDING.sub("", response)
    said, others = words(body), words(_ENDING.sub("", other))
    if len(said) < 2 or not others:
        return []
    kinds = [shuffle, random.choice([stutter, garble, splice]) if len(said) >= 6 else stutter]  # or it may stay sound
    spoilt = (tidy("".join(kind(said, others, random)) + response[len(body) :]) for kind in kinds)
    return [text for text in spoilt if text != response]
