from typing import TYPE_CHECKING

from cueword.core.registry import Registry

if TYPE_CHECKING:
    from cueword.models.methods.base import Method

METHODS: "Registry[Method]" = Registry(
    "method",
    "cueword.models.methods.base:Method",
    {
        "s2sa": "cueword.models.methods.s2sa:S2SA",
        "cwdsv": "cueword.models.methods.cwdsv:CWDSV",
        "s2sa_pmi": "cueword.models.methods.s2sa_pmi:S2SAPMI",
        "dvs2s": "cueword.models.methods.dvs2s:DVS2S",
    },
)

# Each built-in's `labels`, for the stage that makes them: importing torch would take it longer than its work does.
LABELS = {"s2sa": None, "cwdsv": "cues", "s2sa_pmi": "pmi", "dvs2s": "function_words"}
