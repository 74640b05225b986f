"""The systems' responses and the training file of `cueword score`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm

from cueword.core.errors import CuewordError
from cueword.core.settings import Language
from cueword.corpus.cleaning import CleanSettings, letters, prepare
from cueword.corpus.dialogue import Example
from cueword.corpus.given_posts import GivenPosts
from cueword.corpus.given_responses import GivenResponses, match_responses, read_responses
from cueword.corpus.given_table import GivenTable, require_file
from cueword.corpus.held_out import HeldOut
from cueword.corpus.language import NAMES, Sample
from cueword.corpus.preview import prepared_examples
from cueword.corpus.reading import Reading
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.sources import given_readings
from cueword.evaluation.runs import Run

_SAMPLE = 500  # texts that tell a language


@dataclass(frozen=True)
class Answers:
    """Every system's responses, in rows. A post has one row, or more if a system has different responses to it."""

    test: HeldOut
    outputs: dict[Run, dict[str, list[str]]]
    lines: dict[str, list[int]]  # by system, the row of each response in its file


def check_names(names: Sequence[str]) -> None:
    if not names:
        raise CuewordError("there is no system to score. Give each as NAME=FILE")
    for name in names:
        if not (isinstance(name, str) and re.fullmatch(r"\w[\w.+@ -]{0,59}", name)):
            raise CuewordError(f"{name!r} names a file, so it must be up to 60 letters, digits, spaces or _.+@-")
    folded = [name.casefold() for name in names]
    if twice := [name for name in names if folded.count(name.casefold()) > 1]:
        raise CuewordError(f"two systems are named {twice[0]}. Names must differ, and by more than case")


def read_systems(systems: Mapping[str, Path | Sequence[str]], posts: GivenPosts) -> dict[str, GivenResponses]:
    """The faults of all files are told at once."""
    found, faults = {}, []
    for name, given in systems.items():
        try:
            if isinstance(given, Path):
                found[name] = read_responses(given, name, posts)
            else:
                rows = [(number, [text]) for number, text in enumerate(given, 1)]
                found[name] = match_responses(GivenTable(name, [], rows, "response"), name, posts)
        except CuewordError as fault:
            faults.append(str(fault))
    if faults:
        raise CuewordError("\n".join(faults))
    return found


def in_rows(posts: HeldOut, systems: Mapping[str, GivenResponses]) -> Answers:
    distinct: dict[str, list[dict[str, None]]] = {name: [{} for _ in posts.ids] for name in systems}
    for name, given in systems.items():
        for place, text in zip(given.places, given.texts, strict=True):
            distinct[name][place][text] = None
    depths = [max(map(len, said)) for said in zip(*distinct.values(), strict=True)]
    rows = [(place, turn) for place, depth in enumerate(depths) for turn in range(depth)]
    outputs, lines = {}, {}
    for name, given in systems.items():
        texts = [[*distinct[name][place]][turn % len(distinct[name][place])] for place, turn in rows]
        where = {(place, text): row for row, ((place, _), text) in enumerate(zip(rows, texts, strict=True))}
        outputs[Run(name)] = {"response": texts}
        lines[name] = [where[each] for each in zip(given.places, given.texts, strict=True)]
    ids, contexts, said, references = ([column[place] for place, _ in rows] for column in vars(posts).values())
    return Answers(HeldOut(ids, contexts, said, references), outputs, lines)


def sample_of(texts: Iterable[str]) -> Sample:
    listed = list(texts)
    return Sample.of(listed[:: len(listed) // (10 * _SAMPLE) + 1])


@dataclass
class Training:
    """The pairs that the scorer is adapted on, cleaned as a workspace's are."""

    readings: list[Reading]
    test: HeldOut

    @classmethod
    def checked(cls, paths: Sequence[Path], test: HeldOut, language: Language, like: CorpusSettings) -> Training:
        """The test file's options hold for it too, if it can be read with them."""
        for path in paths:
            require_file(path)
        try:
            first = list(islice((training := cls(given_readings(paths, like), test)).examples(), _SAMPLE))
        except CuewordError:
            first = list(islice((training := cls(given_readings(paths, CorpusSettings()), test)).examples(), _SAMPLE))
        if not first:
            raise CuewordError(f"{paths[0]}: all its posts are test posts, on which the scorer may not be adapted")
        found = Sample.of(text for example in first for text in example[1:]).language
        if (found == "zh") != (language == "zh"):
            raise CuewordError(f"{paths[0]} is {NAMES[found]}, and the test set is {NAMES[language]}")
        return training

    def examples(self) -> Iterator[Example]:
        """Without the test posts, whose references the scorer would otherwise learn."""
        held_out = {_bare(text) for post in self.test.posts for text in (post, prepare(post, CleanSettings()))}
        examples = chain.from_iterable(prepared_examples(each, CleanSettings(), quotes=True) for each in self.readings)
        for example in tqdm(examples, "Reading the training file", unit=" pairs", delay=2, leave=False):
            if example.post and example.response and _bare(example.post) not in held_out:
                yield example


def _bare(text: str) -> str:
    return letters(text) or text
