"""The numbers behind every figure. The page draws these tables, and DVC plots them from CSV."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from cueword.core.files import write_text
from cueword.evaluation.runs import Evaluation
from cueword.report.scoreboard import Scoreboard, scale
from cueword.report.table import Column, Entry, Row, Table

COMPARABLE = "S2SA and CWDSV"  # the panel of the models whose losses are all −log p(response | post)


def differences(headline: Scoreboard) -> pd.DataFrame:
    parts = ["delta", "delta_low", "delta_high"]
    rows = [
        [name, run.system, run.width, *(scale(cell.metric) * cell.score[part] for part in parts), cell.p]
        for run, cells in headline.runs.items()
        for name, cell in cells.items()
        if "delta" in cell.score
    ]
    return pd.DataFrame(rows, columns=["panel", "system", "beam", *parts, "p_adjusted"]).astype(
        {"beam": "Int64", "p_adjusted": float}
    )


def cost(measures: Mapping[str, Any]) -> pd.DataFrame:
    rows = [
        {"system": system, **point}
        for system, measured in measures.items()
        for point in sorted(measured["cost"] or [], key=lambda point: point["beam"] or 0)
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


def vocabulary(evaluation: Evaluation, steps: int) -> pd.DataFrame:
    """The mean number of ids on offer at each step, over the responses that reach it."""
    rows = []
    for run in sorted((run for run in evaluation.outputs if run.width), key=lambda run: run.width or 0):
        offered = evaluation.outputs[run].get("vocabulary_sizes", [])
        by_step = pd.DataFrame(dict(enumerate(sizes[:steps], 1)) for sizes in offered)
        rows += [[f"beam {run.width}", run.system, step, each.mean(), each.count()] for step, each in by_step.items()]
    return pd.DataFrame(rows, columns=["panel", "system", "step", "vocabulary", "posts"])


def learning(histories: Mapping[str, Any], models: Mapping[str, Any]) -> pd.DataFrame:
    """Models share a panel only where their losses measure the same thing."""
    rows = [
        {**epoch, "model": model, "panel": _loss_family(models[model], epoch["phase"])}
        for model, history in histories.items()
        for epoch in history
    ]
    columns = ["panel", "model", "phase", "epoch", "step", "train_loss", "valid_loss", "recall", "best"]
    table = pd.DataFrame(rows, columns=columns).astype({"train_loss": float, "recall": float, "best": bool})
    kept = table[table["best"]].groupby(["model", "phase"]).tail(1).index
    return table.drop(columns="best").assign(kept=table.index.isin(kept))


def recall_table(learning: pd.DataFrame) -> Table:
    """Each DVS2S model's recall on entering joint training, and at the epoch that was kept."""
    rows = []
    for model, epochs in learning[learning["phase"] == "joint"].groupby("model", sort=False):
        first, kept = epochs.iloc[0], epochs[epochs["kept"].astype(bool)].iloc[0]
        recalls = [Entry(f"{each['recall']:.1%}", {"": round(float(each["recall"]), 4)}) for each in (first, kept)]
        rows.append(Row(str(model), [*recalls, Entry.count(int(kept["epoch"]))]))
    columns = [Column("before", "Before joint training"), Column("after", "After"), Column("epoch", "Joint epoch kept")]
    caption = "The share of the validation responses' content words that are in the vocabulary chosen for their post."
    return Table("recall", "Recall of DVS2S's word predictor", "Model", columns, rows, caption)


def write_csv(path: Path, table: pd.DataFrame) -> None:
    # DVC fails on a file with no rows, so an empty table gets a blank one, which the templates skip.
    filled = table if len(table) else table.reindex([0])
    # Four digits are more than a plot shows, and the rest differ between CPUs.
    write_text(path, filled.to_csv(index=False, float_format="%.4g", lineterminator="\n"))


def read_csv(path: Path) -> pd.DataFrame:
    """Only an empty cell is a missing value, since a system may be named NA."""
    names = dict.fromkeys(("panel", "system", "model", "phase"), str)
    return pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""]).dropna(how="all")


def _loss_family(model: Mapping[str, Any], phase: str) -> str:
    if model.get("reverse"):
        return "Reverse models"
    if model["method"] in ("s2sa", "cwdsv"):
        return COMPARABLE
    name = str(model["method"]).rpartition(":")[2].upper().replace("_", "-")
    return name if phase == "main" else f"{name}, {phase} phase"
