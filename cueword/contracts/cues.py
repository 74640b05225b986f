"""What the cue labels of CWDSV and of S2SA-PMI must hold."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cueword.contracts.suite import Summary, enforce, gathered, has_rows, holds, require_schema
from cueword.core.tables import SPLITS, split_file
from cueword.corpus.turns import Links
from cueword.text.cues import CUES_SCHEMA
from cueword.text.ids import stream_side
from cueword.text.ragged import Integers, Ragged
from cueword.text.vocabulary import EOS

# Each rule marks the steps that break it, given the cues and the targets at all steps.
Rule = Callable[[Ragged, Integers], NDArray[np.bool_]]


def check_cue_labels(folder: Path, ids: Path) -> Summary:
    rules: dict[str, Rule] = {
        "cues never rise": lambda cues, targets: (targets != EOS) & (np.roll(cues.values, -1) > cues.values),
        "the last cue is EOS": lambda cues, targets: (targets == EOS) & (cues.values != EOS),
        "no token is rarer than its cue": lambda cues, targets: targets > cues.values,
        "a cue changes only once it is said": lambda cues, targets: (
            (targets != cues.values) & (np.roll(cues.values, -1) != cues.values)
        ),
    }
    return _check("cues", folder, ids, rules)


def check_pmi_cues(folder: Path, ids: Path, eligible: Integers) -> Summary:
    rules: dict[str, Rule] = {
        "a response has one cue": lambda cues, targets: (targets != EOS) & (np.roll(cues.values, -1) != cues.values),
        "a cue is an eligible word, or none": lambda cues, targets: ~np.isin(cues.values, [EOS, *eligible]),
        "a cue is in its response": lambda cues, targets: ~cues.any(cues.values == targets)[cues.rows],
    }
    return _check("pmi", folder, ids, rules)


def _check(table: str, folder: Path, ids: Path, rules: Mapping[str, Rule]) -> Summary:
    def facts(cues: Ragged, responses: Ragged) -> pd.DataFrame:
        targets = responses.append(EOS)
        if len(cues) != len(targets):
            return pd.DataFrame({"aligned": False} | dict.fromkeys(rules, True), index=range(len(cues)))
        aligned = cues.lengths == targets.lengths
        kept = {name: ~cues.any(rule(cues, targets.values)) if aligned.all() else True for name, rule in rules.items()}
        return pd.DataFrame({"aligned": aligned, **kept})

    summary: Summary = []
    for split in SPLITS:
        name, path, source = f"{table}/{split}", split_file(folder, split), split_file(ids, split)
        require_schema(name, path, CUES_SCHEMA)
        frame = gathered(map(facts, Ragged.stream(path, "cues"), stream_side(source, "response"), strict=False))
        expectations = [
            has_rows(len(Links.read(source).posts), "every pair is there"),
            holds("aligned", "each step has a cue"),
        ]
        summary += enforce(name, frame, expectations + [holds(rule, rule) for rule in rules])
    return summary
