"""Hypotheses as text, and the table of a system's responses."""

from itertools import accumulate, pairwise
from typing import Any

import pyarrow as pa

from cueword.search.harvest import Hypothesis
from cueword.text.ragged import ID_LIST
from cueword.text.vocabulary import Vocabulary
from cueword.text.words import join_words

_STRINGS = pa.list_(pa.string())
RESPONSES_SCHEMA = pa.schema(
    {
        "post_id": pa.string(),
        "response": pa.string(),
        "words": _STRINGS,
        "ids": ID_LIST,
        "spans": _STRINGS,  # each id's part of the response
        "cues": ID_LIST,
        "vocabulary_sizes": ID_LIST,
        "score": pa.float64(),
        "finished": pa.bool_(),
    }
)


def response_row(hypothesis: Hypothesis, vocabulary: Vocabulary) -> dict[str, Any]:
    words = vocabulary.words(hypothesis.ids)
    response = join_words(words)
    return {
        "response": response,
        "words": words,
        "ids": hypothesis.ids,
        "spans": _spans(response, [vocabulary.texts[index] for index in hypothesis.ids]),
        "cues": hypothesis.cues,
        "vocabulary_sizes": hypothesis.vocabulary_sizes,
        "score": hypothesis.score,
        "finished": hypothesis.finished,
    }


def _spans(response: str, pieces: list[str]) -> list[str]:
    """Joining adds and removes only spaces, so the other characters show where each piece ends."""
    ends = [0, *(position + 1 for position, character in enumerate(response) if character != " ")]
    counts = accumulate((len(piece.replace(" ", "")) for piece in pieces), initial=0)
    return [response[ends[start] : ends[end]] for start, end in pairwise(counts)]
