"""The numbers behind every figure. The page draws these tables, and DVC plots them from CSV."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from cueword.core.files import write_text
from cueword.core.tables import read_table
from cueword.report.run import Lineup, responses_file
from cueword.report.scoreboard import HUNDREDFOLD, Table

COMPARABLE = "S2SA and CWDSV"  # the panel of the models whose losses are all −log p(response | post)


def differences(headline: Table) -> pd.DataFrame:
    parts = ["delta", "delta_low", "delta_high"]
    rows = [
        [cell.metric, system, beam]
        + [cell.score[part] * (100 if cell.metric in HUNDREDFOLD else 1) for part in parts]
        + [cell.score["p_adjusted"]]
        for beam, systems in headline.rows.items()
        for system, cells in systems.items()
        for cell in cells
        if cell and "delta" in cell.score
    ]
    return pd.DataFrame(rows, columns=["panel", "system", "beam", *parts, "p_adjusted"])


def cost(measures: Mapping[str, Any]) -> pd.DataFrame:
    rows = [
        {"system": system, **point}
        for system, measured in measures.items()
        for point in sorted(measured["cost"], key=lambda point: point["beam"])
    ]
    return pd.DataFrame(rows, columns=["system", "beam", "flops", "activations", "posts"])


def accuracy(measures: Mapping[str, Any], steps: int) -> pd.DataFrame:
    rows = [
        {"system": system, **point}
        for system, measured in measures.items()
        for point in measured["accuracy_by_step"] or []
        if point["step"] <= steps
    ]
    return pd.DataFrame(rows, columns=["system", "step", "top1", "top5", "count"])


def vocabulary(responses: Path, lineup: Lineup, steps: int) -> pd.DataFrame:
    """The mean number of ids on offer at each step, over the responses that reach it."""
    rows = []
    for beam in lineup.beams:
        for system in lineup.systems:
            table = read_table(responses_file(responses, system, beam), ["vocabulary_sizes"])
            by_step = pd.DataFrame(dict(enumerate(sizes[:steps], 1)) for sizes in table.column(0).to_pylist())
            rows += [[f"beam {beam}", system, step, sizes.mean(), sizes.count()] for step, sizes in by_step.items()]
    return pd.DataFrame(rows, columns=["panel", "system", "step", "vocabulary", "posts"])


def learning(histories: Mapping[str, Any], lineup: Lineup) -> pd.DataFrame:
    """Models share a panel only where their losses measure the same thing."""
    rows = [
        {**epoch, "model": model, "panel": _loss_family(lineup.models[model], epoch["phase"])}
        for model, history in histories.items()
        for epoch in history
    ]
    columns = ["panel", "model", "phase", "epoch", "step", "train_loss", "valid_loss", "recall", "best"]
    table = pd.DataFrame(rows, columns=columns).astype({"train_loss": float, "recall": float})
    kept = table[table["best"]].groupby(["model", "phase"]).tail(1).index
    return table.drop(columns="best").assign(kept=table.index.isin(kept))


def recall_change(learning: pd.DataFrame) -> pd.DataFrame:
    """Each DVS2S model's recall on entering joint training, and at the epoch that was kept."""
    joint = learning[learning["phase"] == "joint"].set_index("model")
    before, after = joint[joint["epoch"] == 0], joint[joint["kept"]]
    return pd.DataFrame({"before": before["recall"], "after": after["recall"], "epoch": after["epoch"]})


def write_csv(path: Path, table: pd.DataFrame) -> None:
    # DVC fails on a file with no rows, so an empty table gets a blank one, which the templates skip.
    filled = table if len(table) else table.reindex([0])
    write_text(path, filled.to_csv(index=False, float_format="%.6g", lineterminator="\n"))


def _loss_family(model: Mapping[str, Any], phase: str) -> str:
    if model.get("reverse"):
        return "Reverse models"
    if model["method"] in ("s2sa", "cwdsv"):
        return COMPARABLE
    name = str(model["method"]).upper().replace("_", "-")
    return name if phase == "main" else f"{name}, {phase} phase"
