"""Chooses the settings that fit a corpus, for `cueword configure --corpus`."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tqdm import tqdm

from cueword.corpus.cleaning import letters
from cueword.corpus.dialogue import Dialogue
from cueword.corpus.preview import with_spacing
from cueword.corpus.spacing import normalise_spacing

CONTEXT_TURNS = 3

_SMALL_PAIRS, _CPU_PAIRS = 500, 300_000  # what those presets were tuned on
_WIDTHS = {"embedding", "hidden", "width", "feed_forward"}
_ENOUGH_POSTS = 20_000  # to hold out all that `cpu` does
_MEASURED_PAIRS = 20_000  # whose lengths stand for the rest
# On two cores, `cpu` takes about 80 minutes a pass over 27 MB of text, and BERT embeds 18 responses a second.
_MINUTES_PER_BYTE, _MINUTES_PER_TEST_POST, _LEAST_MINUTES = 80 / 27e6, 14 / 18 / 60, 1.5


@dataclass
class Survey:
    """What one pass over the training data finds."""

    pairs: int = 0
    with_context: int = 0
    posts: set[int] = field(default_factory=set)  # hashes, until there are enough
    lengths: Counter[int] = field(default_factory=Counter)  # of a pair's longer text, in characters
    size: int = 0  # of the pairs in `lengths`, in bytes; a context counts half, as only the encoder reads it

    def add(self, source: Iterable[Dialogue]) -> None:
        dialogues, spaced = with_spacing(source)
        for dialogue in tqdm(dialogues, "reading", unit=" dialogues", unit_scale=True, disable=None, delay=1):
            if dialogue.split in ("valid", "test"):
                continue
            for place, response in dialogue.replies():
                post = dialogue.turns[place - 1]
                if not (post.strip() and response.strip()):
                    continue
                self.pairs += 1
                self.with_context += place > 1
                if self.pairs > _MEASURED_PAIRS and len(self.posts) >= _ENOUGH_POSTS:
                    continue
                context = "".join(dialogue.turns[max(place - 1 - CONTEXT_TURNS, 0) : place - 1])
                self.posts.add(hash((context, letters(post) or post)))
                if self.pairs <= _MEASURED_PAIRS:
                    post, response = normalise_spacing(post, spaced), normalise_spacing(response, spaced)
                    self.lengths[max(len(post), len(response))] += 1
                    self.size += len(f"{post}{response}{context[::2]}".encode(errors="replace"))


def fitting(survey: Survey, small: Mapping[str, Any], cpu: Mapping[str, Any]) -> dict[str, Any]:
    """The `small` preset for a few hundred pairs, `cpu` from 300,000 on, and in between, values in between."""
    share = math.log(survey.pairs / _SMALL_PAIRS, _CPU_PAIRS / _SMALL_PAIRS)
    values: dict[str, Any] = _between(small, cpu, min(max(share, 0), 1))
    del values["runtime"]  # a corpus says nothing of the machine
    for table in (values["network"], values["vectors"], *values["models"].values()):
        table |= {key: round(table[key] / 32) * 32 for key in table.keys() & _WIDTHS}
    values["split"] = {key: max(min(most, len(survey.posts) // 10), 1) for key, most in cpu["split"].items()}
    if share > 0:  # only the starter's scores must be the same on every CPU
        values["appropriateness"]["precision"] = cpu["appropriateness"]["precision"]
    values["network"]["context_turns"] = CONTEXT_TURNS if survey.with_context else 0
    values["pmi"]["min_df"] = min(values["pmi"]["min_df"], max(survey.pairs // 100, 1))
    if survey.pairs < _SMALL_PAIRS:
        values["idf"]["max_unknown_rate"] = 1.0  # so few pairs cannot cover a language
    lengths = sorted(survey.lengths.elements())
    longest = math.ceil(lengths[len(lengths) * 98 // 100] / 100) * 100
    values["filter"]["max_characters"] = max(values["filter"]["max_characters"], longest)
    return values


def minutes(survey: Survey, values: Mapping[str, Any]) -> float:
    """Roughly how long `dvc repro` takes on two cores, with the systems of a new workspace."""
    text = survey.size / survey.lengths.total() * survey.pairs * values["training"]["max_epochs"]
    training = text * _MINUTES_PER_BYTE * (values["network"]["hidden"] / 256) ** 1.5
    return float(_LEAST_MINUTES + training + values["split"]["test_posts"] * _MINUTES_PER_TEST_POST)


def _between(low: Any, high: Any, share: float) -> Any:
    """On a logarithmic scale, to two figures. What is not a positive number stays at `low` until the end."""
    if isinstance(low, dict):
        return {key: _between(low[key], high[key], share) for key in low}
    if isinstance(low, bool | str) or not (low and high) or low == high or share in (0, 1):
        return high if share == 1 else low
    value = float(f"{low * (high / low) ** share:.2g}")
    return round(value) if isinstance(low, int) else value
