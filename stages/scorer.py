"""Adapt the scorer of `appropriateness` on the corpus's own training split, so that data/extra changes no score."""

from pathlib import Path

from cueword.core.files import publishing_folder, read_json, remove, write_json
from cueword.core.runtime import RuntimeSettings
from cueword.core.settings import language, load
from cueword.corpus.turns import read_examples
from cueword.evaluation.appropriateness.settings import ScorerSettings
from cueword.workspace.stage import stage

SCORER, STAMP = Path("data/scorer"), Path("data/stamps/scorer.json")


def main() -> None:
    # Its stamp says whether it is wanted, so that adding another metric does not rerun this.
    if STAMP.exists() and not read_json(STAMP).get("used", True):
        print("No scorer is adapted, since appropriateness is not among `metrics`")
        with publishing_folder(SCORER) as draft:
            write_json(draft / "unused.json", {"used": False})  # DVC keeps no empty folder
        return
    from cueword.evaluation.appropriateness.adaptation import adapt  # which imports torch

    examples = read_examples(Path("data/pairs"), "train", extra=False)
    scorer = adapt(examples, language(), load("appropriateness", ScorerSettings), load("runtime", RuntimeSettings))
    remove(SCORER)
    scorer.save(SCORER)
    print(f"Adapted the scorer on {scorer.description.pairs:,} pairs")


if __name__ == "__main__":
    with stage():
        main()
