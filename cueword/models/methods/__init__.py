from typing import Any

from cueword.core.registry import Registry

METHODS: Registry[Any] = Registry(
    "method",
    "cueword.models.seq2seq:Seq2Seq",
    {
        "s2sa": "cueword.models.methods.s2sa:S2SA",
        "cwdsv": "cueword.models.methods.cwdsv:CWDSV",
        "s2sa_pmi": "cueword.models.methods.s2sa_pmi:S2SAPMI",
        "dvs2s": "cueword.models.methods.dvs2s:DVS2S",
    },
)
