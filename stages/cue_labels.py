"""Label each step of each response with CWDSV's cue."""

from pathlib import Path

from cueword.contracts.cues import check_cue_labels
from cueword.errors import plain_errors
from cueword.files import publishing_folder, write_json
from cueword.tables import SPLITS, split_file, write_batches
from cueword.text.cues import CUES_SCHEMA, cue_labels, cues_batch
from cueword.text.ragged import Ragged

IDS = Path("data/ids")


def main() -> None:
    with publishing_folder(Path("data/labels/cwdsv")) as draft:
        for split in SPLITS:
            cues = map(cue_labels, Ragged.stream(split_file(IDS, split), "response"))
            write_batches(split_file(draft, split), CUES_SCHEMA, map(cues_batch, cues))
        summary = check_cue_labels(draft, IDS)
    write_json(Path("data/checks/cue_labels.json"), summary)


if __name__ == "__main__":
    with plain_errors():
        main()
