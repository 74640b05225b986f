"""Brings params.yaml from an earlier format to the present one. Its values and comments stay."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap, CommentedSeq

from cueword.core.errors import CuewordError
from cueword.core.files import read_json
from cueword.core.settings import PARAMS, read_params
from cueword.evaluation.appropriateness.settings import ScorerSettings
from cueword.evaluation.bert_model import BertSettings
from cueword.workspace.editing import as_text, load_editable
from cueword.workspace.lineup import respelt
from cueword.workspace.template import TEMPLATE

FORMAT_VERSION = 2

_LEADING = "appropriateness"

# Format 1's own comments that are no longer true, and the start of those that replace them.
_OUTDATED_COMMENTS = {
    "# Weights to train. `kind` is s2sa, cwdsv, s2sa_pmi or dvs2s. `start` is embeddings (fresh weights\n"
    "# and the word vectors) or weights/MODEL. Any key of `network` or `training` may be added.\n": "# Weights",
    "# What responds. `helper` is the reverse model that reranks (MMI), or else the model again.\n"
    "# Any key of `search` may be added.\n": "# What responds",
}


def migrated_params() -> str:
    if not isinstance(version := read_params().get("format_version"), int) or not 1 <= version <= FORMAT_VERSION:
        raise CuewordError(f"format_version: params.yaml has {version!r}, and this cueword reads 1 to {FORMAT_VERSION}")
    text = PARAMS.read_text(encoding="utf-8-sig")
    for step in _STEPS[version - 1 :]:
        text = step(text)
    return text


def _from_format_1(text: str) -> str:
    """A new key gets the value that keeps the old behaviour."""
    default_text = (TEMPLATE / PARAMS).read_text(encoding="utf-8")
    for old, start in _OUTDATED_COMMENTS.items():
        text = text.replace(old, "".join(re.findall(rf"^{start}.*\n(?:#.*\n)*", default_text, re.MULTILINE)))
    text = text.replace("# raise it to continue", "# with no warmup or cooldown, raise it to continue")
    params = load_editable(text.encode())
    for section in ("filter", "split", "segment", "network", "bertscore", "models", "systems"):
        if not isinstance(params.get(section), CommentedMap):
            raise CuewordError(f"{section}: this section is missing from params.yaml. Restore it, and upgrade again")

    def add(table: CommentedMap, key: str, value: Any, before: str) -> None:
        """With the comment that a new workspace has on it."""
        if key not in table:
            table.insert(list(table).index(before) if before in table else 0, key, value)
            if not table.fa.flow_style() and (
                comment := re.search(rf"^ *{key}:.*?( # .*)", default_text, re.MULTILINE)
            ):
                table.yaml_add_eol_comment("#", key, column=0)
                table.ca.items[key][2].value = comment[1]

    params["format_version"] = 2
    add(params, "language", _language(params), before="runtime")
    add(params, "metrics", read_params(TEMPLATE / PARAMS)["metrics"], before="cost")
    for after_new_key in {"runtime", "cost", "bertscore"} & params.keys() if not params.fa.flow_style() else ():
        params.yaml_set_comment_before_after_key(after_new_key, before="\n")
    add(params, "appropriateness", load_editable(default_text.encode())["appropriateness"], before="bertscore")
    if any((params.get("corpus") or {}).get(key) for key in ("files", "train")):
        # The template's are for the starter corpus.
        params["appropriateness"].update(pairs=ScorerSettings.pairs, precision=ScorerSettings.precision)
    if (bert := BertSettings(str(params["bertscore"].get("model", ""))).folder) and _is_bert(bert):
        params["appropriateness"]["model"] = params["bertscore"]["model"]  # its user may have no way to download one
        params["appropriateness"].update(sentence_model="none", language_model="none")
    params["bertscore"].setdefault("precision", "float32")
    add(params, "finetuned", load_editable(b"none: {}")["none"], before="search")
    add(params, "bleu", CommentedMap(lowercase=False), before="bertscore")
    add(params, "judge", load_editable(default_text.encode())["judge"], before="significance")
    if isinstance(params.get("ratings"), CommentedMap):
        add(params["ratings"], "columns", [], before="min_coverage")
    add(params["filter"], "quotes", False, before="min_characters")
    add(params["split"], "min_references", params["split"].get("max_references", 4), before="max_references")
    add(params["split"], "kept", False, before="max_references")
    add(params["network"], "backbone", "recurrent", before="cell")
    add(params["network"], "context_turns", 0, before="cell")
    # The one change of behaviour: the metrics that led before can put an echo of the post above a person's reply.
    if isinstance(margins := (params.get("gate") or {}).get("margins"), CommentedMap) and _LEADING not in margins:
        margins.insert(0, _LEADING, read_params(TEMPLATE / PARAMS)["gate"]["margins"][_LEADING])
    for section, key in (("report", "headline"), ("flows", "sweep_metrics")):
        if isinstance(names := (params.get(section) or {}).get(key), list) and _LEADING not in names:
            names.insert(0, _LEADING)
    if isinstance(training := params.get("training"), CommentedMap) and "seed" in training:
        _rename(training, "seed", ("seeds", [training["seed"]]))
    if isinstance(training, CommentedMap):
        add(training, "optimiser", "adamw", before="learning_rate")
        add(training, "warmup", 0.0, before="half_life")
        add(training, "cooldown", 0.0, before="half_life")
        add(training, "minutes", 0, before="patience")
    if isinstance(flows := params.get("flows"), CommentedMap) and _is_training_seed(flows.get("seed_key")):
        flows["seed_key"] += "s"
    for table in (params["models"], params["systems"]):
        entries = [entry for entry in table.values() if isinstance(entry, CommentedMap)]
        if not any(entry.merge for entry in entries):  # a key that others inherit with << must keep its meaning
            for entry in entries:
                for key, new in respelt(entry).items():
                    _rename(entry, key, new)
    return as_text(params)


def _is_bert(folder: Path) -> bool:
    return (config := folder / "config.json").is_file() and read_json(config).get("model_type") == "bert"


def _language(params: CommentedMap) -> str:
    if params["segment"].get("method", "pkuseg") != "words":
        return "zh"
    return "en" if re.search("bert-(base|large)(-uncased|-cased|$)", str(params["bertscore"].get("model"))) else "other"


def _is_training_seed(key: object) -> bool:
    return bool(re.fullmatch(r"\+*(training|models\.[^.]+)\.seed", str(key)))


def _rename(table: CommentedMap, old: str, new: tuple[str, Any] | None) -> None:
    comments = table.ca.items.get(old)
    if new:
        key, value = new
        if isinstance(value, list):
            (value := CommentedSeq(value)).fa.set_flow_style()
        table.insert(list(table).index(old), key, value)
        table.ca.items.update({key: comments} if comments else {})
    if new or not comments:  # a needless key is harmless, so it stays if the user wrote a comment on it
        table.ca.items.pop(old, None)
        del table[old]


_STEPS: list[Callable[[str], str]] = [_from_format_1]
