"""The case study: the first held-out posts, which nobody chose, with every system's response."""

from dataclasses import dataclass
from typing import Any

from cueword.evaluation.runs import Evaluation, nearest


@dataclass(frozen=True)
class Response:
    spans: list[tuple[str, bool]]  # each token's text, and whether it was a cue word
    finished: bool


@dataclass(frozen=True)
class Case:
    context: list[str]
    post: str
    references: list[str]
    responses: dict[str, Response]


def first_cases(evaluation: Evaluation, count: int) -> list[Case]:
    test = evaluation.test
    outputs = {system: evaluation.outputs[nearest(evaluation.outputs, system, None)] for system in evaluation.systems}
    return [
        Case(*texts, {system: _response(columns, row) for system, columns in outputs.items()})
        for row, texts in enumerate(zip(test.contexts, test.posts[:count], test.references, strict=False))
    ]


def _response(columns: dict[str, list[Any]], row: int) -> Response:
    if "says_cue" not in columns:
        return Response([(columns["response"][row], False)], finished=True)
    return Response(list(zip(columns["spans"][row], columns["says_cue"][row], strict=True)), columns["finished"][row])
