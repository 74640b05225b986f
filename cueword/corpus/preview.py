"""A source's examples with their texts as ingest prepares them, for `cueword pairs`."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from cueword.corpus.cleaning import CleanSettings, letters, only_quotes, prepare
from cueword.corpus.dialogue import Dialogue, Example
from cueword.corpus.spacing import is_spaced, normalise_spacing

_SAMPLE = 1000  # dialogues


def with_spacing(source: Iterable[Dialogue]) -> tuple[Iterator[Dialogue], bool]:
    """The source's dialogues, and whether it is spaced by word or by character."""
    dialogues = iter(source)
    sample = list(islice(dialogues, _SAMPLE))
    texts = (text for each in sample for text in chain(each.turns, *(each.alternatives or {}).values()))
    return chain(sample, dialogues), is_spaced(islice(texts, 10 * _SAMPLE))


def prepared_examples(
    source: Iterable[Dialogue], clean: CleanSettings | None, quotes: bool = False
) -> Iterator[Example]:
    """Spaced and, given settings, cleaned. With `quotes`, a response that only quotes its post is left out.

    Blank turns are left out of contexts. An example's post or response may be empty, for the caller to count.
    """
    dialogues, spaced = with_spacing(source)

    def prepared(text: str) -> str:
        return prepare(text, clean, spaced) if clean else normalise_spacing(text, spaced)

    for dialogue in dialogues:
        turns = [prepared(turn) for turn in dialogue.turns]
        for place, text in dialogue.replies():
            post, response = turns[place - 1], prepared(text)
            if not (quotes and only_quotes(letters(post), letters(response))):
                yield Example([turn for turn in turns[: place - 1] if turn], post, response)
