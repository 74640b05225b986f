"""The case study: the first held-out posts, which nobody chose, with every system's response."""

from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.tables import read_table
from cueword.report.run import Lineup, responses_file


@dataclass(frozen=True)
class Response:
    spans: list[tuple[str, bool]]  # each token's text, and whether it was a cue word
    finished: bool


@dataclass(frozen=True)
class Example:
    post: str
    references: list[str] = field(default_factory=list)
    responses: dict[str, Response] = field(default_factory=dict)


def first_examples(pairs: Path, responses: Path, lineup: Lineup, count: int) -> list[Example]:
    """Responses are those of the widest beam."""
    examples: dict[str, Example] = {}
    for pair in read_table(pairs, ["post_id", "post", "response"]).to_pylist():
        examples.setdefault(pair["post_id"], Example(pair["post"])).references.append(pair["response"])
    chosen = list(examples)[:count]

    for system in lineup.systems:
        path = responses_file(responses, system, lineup.beams[-1])
        rows = read_table(path, ["post_id", "spans", "ids", "cues", "finished"]).slice(0, count).to_pylist()
        if [row["post_id"] for row in rows] != chosen:
            raise CuewordError(f"{path} answers other posts than those of {pairs}; run `dvc repro`")
        for row in rows:
            steps = zip_longest(row["spans"], row["ids"], row["cues"][: len(row["ids"])])
            spans = [(text, token == cue) for text, token, cue in steps]
            examples[row["post_id"]].responses[system] = Response(spans, row["finished"])
    return [examples[post_id] for post_id in chosen]
