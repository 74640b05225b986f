"""EmpatheticDialogues: a turn on each row of a CSV file that writes `_comma_` and quotes nothing."""

from collections.abc import Iterator

from cueword.corpus.layout import Dialogue, Layout
from cueword.corpus.records import Records

_HEADER = ("conv_id", "utterance_idx", "context", "prompt", "speaker_idx", "utterance")


class EmpatheticDialogues(Layout):
    def recognises(self) -> bool:
        sample = self.document.sample
        return any("_comma_" in line for line in sample) and sample[0].startswith(",".join(_HEADER))

    def dialogues(self) -> Iterator[Dialogue]:
        rows = (
            (number, dict(zip(_HEADER, (cell.replace("_comma_", ",") for cell in line.split(",")), strict=False)))
            for number, line in enumerate(self.document.lines(), 1)
            if line.strip(", ") and not line.startswith("conv_id,")
        )
        return Records(self).dialogues(rows)
