"""What every layout gives: dialogues, which hold each turn once however many examples it is part of."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Example(NamedTuple):
    context: Sequence[str]  # the turns before the post, oldest first
    post: str
    response: str


@dataclass(slots=True)
class Dialogue:
    turns: Sequence[str]
    responses: Sequence[int] | None = None  # the places of the turns that are responses; None is all but the first
    alternatives: Mapping[int, Sequence[str]] | None = None  # by place, other responses that could stand there
    id: str = ""  # the file's own; dialogues of one source that share it are parts of one conversation
    split: str = ""  # train, valid or test, if the file says

    def replies(self) -> Iterator[tuple[int, str]]:
        """Each response with its place. Its post is the turn before that place, and its context all before that.

        A place just past the last turn has alternatives alone.
        """
        turns, alternatives = self.turns, self.alternatives or {}
        places = range(1, len(turns)) if self.responses is None else self.responses
        if not alternatives:
            for place in places:
                yield place, turns[place]
            return
        spoken = set(places)
        for place in sorted(spoken.union(alternatives)):
            if place in spoken:
                yield place, turns[place]
            for response in alternatives.get(place, ()):
                yield place, response

    def examples(self) -> Iterator[Example]:
        """For showing. Each has its own copy of the context, so a whole corpus is better walked by `replies`."""
        for place, response in self.replies():
            yield Example(self.turns[: place - 1], self.turns[place - 1], response)
