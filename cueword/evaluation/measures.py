"""What only a trained system can tell of itself: the cost of its search, and how likely it finds the references."""

from collections.abc import Sequence
from typing import Any

from cueword.core.devices import one_thread
from cueword.core.files import fingerprint
from cueword.corpus.held_out import HeldOut
from cueword.evaluation.cost import CostSettings, decoding_cost
from cueword.evaluation.teacher_forcing import accuracy_by_step, likelihood
from cueword.models.batch import Examples
from cueword.systems.trained import TrainedSystem
from cueword.text.cues import cue_labels
from cueword.text.ragged import Ragged


@one_thread()
def measure(system: TrainedSystem, held_out: HeldOut, beams: Sequence[int], settings: CostSettings) -> dict[str, Any]:
    """From text, by the system's own vocabulary. It must be on the CPU."""
    model, vocabulary = system.model, system.vocabulary
    sources = system.sources(held_out.posts, held_out.contexts, system.settings)

    def respond(rows: list[int], beam: int) -> None:
        system.respond([held_out.posts[row] for row in rows], beam, contexts=[held_out.contexts[row] for row in rows])

    counted = range(len(sources))[: settings.posts]
    cost = [decoding_cost(respond, counted, beam) for beam in sorted({*settings.beams, *beams})]
    measures: dict[str, Any] = {
        "vocabulary": fingerprint(vocabulary.table.select(["text", "continues", "df"]).to_pydict()),
        "vocabulary_size": model.size,
        "cost": None if None in cost else cost,
    }
    if model.has_likelihood and not system.reranks:
        owners = [row for row, references in enumerate(held_out.references) for _ in references]
        responses = Ragged.from_lists([system.tokenizer(text) for texts in held_out.references for text in texts])
        examples = model.view(
            Examples(Ragged.from_lists([sources[row] for row in owners]), responses, cue_labels(responses))
        )
        measures["likelihood"] = likelihood(model, examples, [held_out.ids[row] for row in owners])
        measures["accuracy_by_step"] = accuracy_by_step(model, examples)
    return measures
