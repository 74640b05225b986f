"""Cue labels: one for each step of a response, its EOS included."""

import numpy as np
import pyarrow as pa

from cueword.text.ragged import ID_LIST, Ragged
from cueword.text.vocabulary import EOS

CUES_SCHEMA = pa.schema({"cues": ID_LIST})


def cue_labels(responses: Ragged) -> Ragged:
    """k[t] = max(y[t:]), the rarest token still to come, since an id is an idf rank."""
    targets = responses.append(EOS)
    # Earlier rows are lifted above later ones, so one backward running maximum restarts at each row.
    lift = (len(targets) - targets.rows) * (int(targets.values.max(initial=0)) + 1)
    return Ragged(np.maximum.accumulate((targets.values + lift)[::-1])[::-1] - lift, targets.offsets)


def cues_batch(cues: Ragged) -> pa.RecordBatch:
    return pa.record_batch([cues.to_arrow()], schema=CUES_SCHEMA)
