"""What a report says of its own making. It is stored beside the scores, so it holds no text of the corpus."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from cueword.evaluation.runs import Evaluation, nearest
from cueword.report.settings import ReportSettings
from cueword.report.table import Column, Entry, Row, Table

FORMAT_VERSION = 1


@dataclass(frozen=True)
class About:
    settings: ReportSettings = field(default_factory=ReportSettings)
    corpus: str = ""  # the names of its files
    systems: dict[str, str] = field(default_factory=dict)  # a line on each
    notes: list[str] = field(default_factory=list)
    cleaning: dict[str, Any] | None = None  # as data/cleaning.json; `cueword score` cleans nothing

    def stored(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}


def notes_on(evaluation: Evaluation) -> Iterator[str]:
    """What in the test set or the responses changes how the scores should be read."""
    references = evaluation.test.references
    if not any(references):
        yield "the posts have no references, so there is no BLEU, chrF or BERTScore, and no person among the controls"
    elif lacking := references.count([]):
        yield (
            f"{lacking:,} of the posts have no reference: BLEU, chrF and BERTScore leave them out, and there is no "
            "person among the controls"
        )
    for system in evaluation.systems:
        said = evaluation.responses[nearest(evaluation.outputs, system, None)]
        if blank := sum(not text.strip() for text in said):
            yield f"{blank:,} of {system}'s {len(said):,} responses {'is' if blank == 1 else 'are'} blank"
        if 2 * (copies := sum(text in own for text, own in zip(said, references, strict=True))) > len(said):
            yield f"{copies:,} of {system}'s responses are references, so BLEU, chrF and BERTScore flatter it"


def data_tables(cleaning: Mapping[str, Any]) -> list[Table]:
    def counts(name: str, title: str, corner: str, unit: str, numbers: Mapping[str, int]) -> Table:
        largest_first = sorted(numbers.items(), key=lambda each: -each[1])
        rows = [Row(reason.replace("_", " "), [Entry.count(count)]) for reason, count in largest_first if count]
        return Table(name, title, corner, [Column(unit.lower(), unit)], rows or [Row("none", [Entry.count(0)])])

    sizes = [Column("pairs", "Pairs"), Column("posts", "Posts")]
    splits = [Row(name, [Entry.count(size[each.key]) for each in sizes]) for name, size in cleaning["splits"].items()]
    return [
        Table("data_splits", "The corpus after cleaning", "Split", sizes, splits),
        counts("data_dropped", "Pairs that cleaning dropped", "Reason", "Pairs", cleaning["dropped"]),
        counts("data_edited", "Texts that cleaning edited", "Cut out", "Texts", cleaning["edited"]),
        counts("data_overlap", "Posts in two splits", "Splits", "Posts", cleaning["overlap"]),
    ]
