"""Finds the scored response that each imported rating is about. A rating belongs to a text, whoever else gave it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from cueword.corpus.given_responses import loosely
from cueword.evaluation.ratings.answers import QUESTIONS
from cueword.evaluation.ratings.faults import Fault
from cueword.evaluation.ratings.imported import ImportedRating
from cueword.evaluation.ratings.keys import ANY_CONTEXT, context_code
from cueword.evaluation.runs import Evaluation, Run

NO_POST = "no scored post has this text or id"
OTHER_CONTEXT = "this post is scored only after other turns than these"
NO_SYSTEM = "no scored system has this name"
NO_RESPONSE = "no scored system gave this response to this post"
UNCLEAR = "several scored responses fit; add a column of ids, contexts or responses"

Said = tuple[str, str]  # a post's id, and a response to it


@dataclass
class Matched:
    ratings: dict[str, dict[Said, list[float]]] = field(default_factory=dict)  # by question
    faults: list[Fault] = field(default_factory=list)


def match_sheets(rows: Sequence[Mapping[str, Any]], evaluation: Evaluation) -> Matched:
    """Of the table that `cueword annotate`'s sheets give."""
    test, matched, strays = evaluation.test, Matched(), 0
    scored = defaultdict[tuple[str, str, str], set[Said]](set)
    codes = list(map(context_code, test.contexts))
    for responses in evaluation.responses.values() if rows else ():
        for post_id, code, post, response in zip(test.ids, codes, test.posts, responses, strict=True):
            for context in (code, ANY_CONTEXT):
                scored[context, post, response].add((post_id, response))
    for row in rows:
        strays += not (found := scored[row["context"], row["post"], row["response"]])
        for said, question in product(sorted(found), QUESTIONS.values()):
            matched.ratings.setdefault(question, {}).setdefault(said, []).append(row[question])
    if strays:
        matched.faults.append(_fault("the rating sheets", strays, "no system now gives this response to this post", []))
    return matched


def match_ratings(
    rows: Sequence[ImportedRating], evaluation: Evaluation, ids: Mapping[str, str], sheets: Matched | None = None
) -> Matched:
    """`ids` has each post's id under every name that a table may have for it."""
    index, matched = _Index(evaluation, ids), sheets or Matched()
    taken = set(matched.ratings)  # a table's scale need not be the sheets'
    strays = defaultdict[tuple[str, str], list[str]](list)
    for row in rows:
        if isinstance(found := index.find(row), str):
            strays[row.file, found].append(row.row)
            continue
        for question, values in row.ratings.items():
            name = f"{question} (imported)" if question in taken else question
            matched.ratings.setdefault(name, {}).setdefault(found, []).extend(values)
    for (file, reason), names in strays.items():
        matched.faults.append(_fault(file, len(names), reason, _ranges(names)))
    return matched


def _fault(place: str, count: int, reason: str, rows: list[str]) -> Fault:
    counted = f"{count:,} rated row{'s are' if count > 1 else ' is'} left out"
    return Fault(place=place, reason=f"{counted}, since {reason}", cells=rows)


class _Index:
    def __init__(self, evaluation: Evaluation, ids: Mapping[str, str]) -> None:
        test = evaluation.test
        self._ids, self._by_text = ids, defaultdict[str, dict[str, None]](dict)
        self._contexts = {key: [*map(loosely, turns)] for key, turns in zip(test.ids, test.contexts, strict=True)}
        self._said = defaultdict[str, list[tuple[Run, str]]](list)
        for post_id, post in zip(test.ids, test.posts, strict=True):
            self._by_text[loosely(post)][post_id] = None
        for run, responses in evaluation.responses.items():
            for post_id, response in zip(test.ids, responses, strict=True):
                self._said[post_id].append((run, response))
        self._systems = set(evaluation.systems)

    def find(self, row: ImportedRating) -> Said | str:
        """The response, or why there is none."""
        named = self._ids.get(row.post_id or "")
        posts = list(self._by_text.get(loosely(row.post), ())) if row.post is not None else [named] if named else []
        if not posts:
            return NO_POST
        if named in posts:
            posts = [named]
        elif row.context is not None and not (posts := self._in_context(posts, row.context)):
            return OTHER_CONTEXT
        said = [(post, run, text) for post in posts for run, text in self._said[post]]
        own = [each for each in said if each[1].system == row.system]
        if row.response is None:
            found = own
        else:
            exact, loose = row.response.strip(), loosely(row.response)
            alike = [each for each in said if loosely(each[2]) == loose]
            found = [each for each in alike if each in own] or alike
            found = [each for each in found if each[2] == exact] or found
        if not found:
            return NO_RESPONSE if row.system in self._systems or not row.system else NO_SYSTEM
        return (found[0][0], found[0][2]) if len({(post, loosely(text)) for post, _, text in found}) == 1 else UNCLEAR

    def _in_context(self, posts: list[str], context: list[str]) -> list[str]:
        """Raters are often shown the last turns only, and a test file may keep fewer than they saw."""
        shown = "".join(map(loosely, context))
        turns = {post: "".join(self._contexts[post]) for post in posts}
        same = [post for post in posts if turns[post] == shown]
        return same or [post for post in posts if turns[post].endswith(shown) or shown.endswith(turns[post])]


def _ranges(rows: Sequence[str]) -> list[str]:
    """Such as "line 3–7"."""
    spans: list[list[int]] = []
    for number in sorted({int(re.sub(r"\D", "", row)) for row in rows}):
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return [f"{rows[0].split()[0]} {first}" + (f"–{last}" if last > first else "") for first, last in spans]
