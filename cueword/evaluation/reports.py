"""A stored report describes its own metrics, so that reading one takes no list of them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from cueword.core.errors import CuewordError
from cueword.core.files import fingerprint
from cueword.core.settings import validate
from cueword.core.stamps import stamp
from cueword.evaluation.metric import Direction, Metric, Style
from cueword.evaluation.origins import Origin
from cueword.evaluation.runs import Evaluation, Run
from cueword.evaluation.scores import from_text, rounded
from cueword.evaluation.signature import contents

FORMAT_VERSION = 2  # of reports/signature.json, and of the per-post scores beside it

# Whether it puts a person's reply above the controls on this test set. An exempt one makes no claim to.
Standing = Literal["passed", "failed", "unchecked", "exempt"]


@dataclass(frozen=True)
class Description:
    better: Direction
    # The mean of the column that has its name, which takes no code to test; the metric's own estimator; or no test.
    test: Literal["mean", "own"] | None
    signature: dict[str, Any] = field(default_factory=dict)
    decimals: int | None = None
    label: str = ""
    description: str = ""
    group: str = ""
    style: Style = "plain"
    digits: int = 3
    standing: Standing = "unchecked"
    fails: tuple[str, ...] = ()  # the controls that it does not put below the person

    def signature_of(self, system: str) -> dict[str, Any]:
        return {part: each.get(system) if isinstance(each, dict) else each for part, each in self.signature.items()}


def set_aside(names: Iterable[str], *reports: Mapping[str, Description]) -> dict[str, str]:
    """Those of the metrics that vote together which decide no verdict, each with the reason."""
    found = {name: [described[name] for described in reports if name in described] for name in names}
    standings = {name: {each.standing for each in sides} for name, sides in found.items()}
    passed = [name for name, sides in standings.items() if "passed" in sides and "failed" not in sides]
    reasons = {}
    for name, sides in standings.items():
        if "failed" in sides:
            controls = dict.fromkeys(control for each in found[name] for control in each.fails)
            reasons[name] = f"it does not put a person's reply above the controls ({', '.join(controls)})"
        elif passed and sides == {"unchecked"}:
            reasons[name] = f"it is not checked against the controls, and {passed[0]} is"
    return reasons


def describe(metric: Metric, evaluation: Evaluation) -> Description:
    test = ("mean" if metric.is_mean else "own") if metric.tested else None
    signature = {
        "test_set": fingerprint(contents(evaluation.test)),
        **definition(metric),
        **metric.signature(evaluation),
    }
    given = {name: getattr(metric, name) for name in ("better", "decimals", "description", "group", "style", "digits")}
    given |= {"label": metric.label or metric.name, "test": test, "signature": signature}
    return validate(given, Description, f"metric {metric.name}")


def definition(metric: Metric) -> dict[str, str]:
    """The parts of a signature that say how the metric is computed."""
    code = stamp(type(metric).__module__)["code"]
    plugins = sorted(syntax for module, syntax in code.items() if module.startswith("plugins."))
    parts = {"definition": metric.definition, "code": fingerprint(plugins) if plugins else ""}
    return {part: value for part, value in parts.items() if value}


def signature_file(
    metrics: Mapping[str, Description], controls: Iterable[str] = (), origins: Mapping[Run, Origin] | None = None
) -> dict[str, Any]:
    """`controls` are the names in metrics.json that are no systems."""
    trained: dict[str, dict[Origin, Any]] = {}
    for run, origin in (origins or {}).items():
        if origin.weights:
            trained.setdefault(run.system, {})[origin] = asdict(origin)
    return {
        "format_version": FORMAT_VERSION,
        **shared_parts(metrics),
        "controls": list(controls),
        "origins": {system: list(seeds.values()) for system, seeds in trained.items()},
        "metrics": {name: asdict(metric) for name, metric in metrics.items()},
    }


def read_origins(signature: Mapping[str, Any], system: str, source: str) -> list[Origin]:
    """The first seed's comes first. A report of 0.1 does not say, so its weights count as unlike any others."""
    if "origins" not in signature:
        return [Origin(weights=(f"{system} of {source}",))]
    return validate(signature["origins"].get(system) or [{}], list[Origin], f"{source} is damaged: origins")


def shared_parts(metrics: Mapping[str, Description]) -> dict[str, Any]:
    """The parts of the signatures that belong to no one metric."""
    parts = {part: value for metric in metrics.values() for part, value in metric.signature.items()}
    return {part: value for part, value in parts.items() if part not in ("definition", "code")}


def read_descriptions(signature: Mapping[str, Any], source: str) -> dict[str, Description]:
    """From the contents of reports/signature.json."""
    if (version := signature.get("format_version")) == 1:
        return _descriptions_of_format_1(signature)
    if version != FORMAT_VERSION:
        raise CuewordError(
            f"{source} has format_version {version}, and this cueword reads up to {FORMAT_VERSION}; upgrade"
        )
    return validate(signature.get("metrics"), dict[str, Description], f"{source} is damaged: metrics")


def read_scores(text: str, version: int) -> pd.DataFrame:
    """From the contents of a file of reports/scores."""
    return _scores_of_format_1(text) if version == 1 else from_text(text)


_WORDS = "on the model's own words"
_FORMAT_1: dict[str, tuple[Direction, Any, str, str]] = {  # direction, test, parts of the signature, definition
    " ".join(f"bertscore_l{layer}" for layer in range(1, 25)): ("higher", "mean", "bert", "with unknown tokens alike"),
    "embedding_average embedding_extrema embedding_greedy": ("higher", "mean", "tokenisation vectors", _WORDS),
    "bleu": ("higher", "own", "bleu", ""),
    "distinct_1 distinct_2": ("higher", "own", "tokenisation", _WORDS),
    "top10_share": ("lower", "own", "", ""),
    "echo_rate unfinished_rate": ("lower", "mean", "", ""),
    "mean_idf": ("neither", "own", "tokenisation vocabulary", ""),
    "mean_length": ("neither", "mean", "tokenisation", _WORDS),
    "mean_vocabulary": ("neither", "own", "", ""),
    "perplexity": ("lower", "own", "tokenisation vocabulary", ""),
    "flops activations": ("lower", None, "", ""),
    "sensibleness specificity ssa": ("higher", "mean", "", ""),
    "kappa_sensibleness kappa_specificity": ("neither", None, "", ""),
}
_FORMAT_1_COLUMNS = {
    "words": "mean_length",
    "idf_sum": "mean_idf.idf",
    "vocabulary_sum": "mean_vocabulary.sizes",
    "echo": "echo_rate",
    "unfinished": "unfinished_rate",
    "loss": "perplexity.loss",
    "target_tokens": "perplexity.tokens",
    "unigrams": "distinct_1.ngrams",
    "bigrams": "distinct_2.ngrams",
}


def _descriptions_of_format_1(signature: Mapping[str, Any]) -> dict[str, Description]:
    signature = {**signature, "bleu": "case:mixed|tok:zh|smooth:exp"}
    found: dict[str, Description] = {}
    for names, (better, test, parts, defined) in _FORMAT_1.items():
        own = {part: signature.get(part) for part in ("test_set", *parts.split())}
        found |= dict.fromkeys(
            names.split(), Description(better, test, own | ({"definition": defined} if defined else {}))
        )
    return found


def _scores_of_format_1(text: str) -> pd.DataFrame:
    table = from_text(text, _FORMAT_1_COLUMNS).rename(columns=lambda name: re.sub("^bleu_", "bleu.", name))
    added = {f"bleu.total_{n}": np.maximum(table["bleu.length"] - n + 1, 0) for n in range(1, 5)}
    added |= {f"distinct_{n}.total": np.maximum(table["mean_length"] - n + 1, 0) for n in (1, 2)}
    added |= {"mean_idf.tokens": table["tokens"], "mean_vocabulary.steps": table["steps"]}
    if "ratings" in table:
        means = {name: table[f"{name}_sum"] / table["ratings"] for name in ("sensibleness", "specificity")}
        means["ssa"] = (means["sensibleness"] + means["specificity"]) / 2
        added |= {name: mean.map(rounded) for name, mean in means.items()}
    return table.assign(**added)
