"""Match each file of responses to the held-out posts, so that a faulty one stops the run before any training."""

from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.files import publishing_folder, write_json, write_text
from cueword.core.settings import read_params
from cueword.workspace.lineup import read_lineup
from cueword.workspace.outside import answers
from cueword.workspace.stage import stage


def main() -> None:
    split, faults = read_params()["scored_split"], []
    with publishing_folder(Path("data/answers")) as folder:
        for name, entry in read_lineup().systems.items():  # each bundle depends on its own, so all have one
            try:
                write_json(folder / f"{name}.json", answers(name, entry, split) if entry.type == "file" else [])
            except CuewordError as fault:
                faults.append(str(fault))
        if faults:
            raise CuewordError("\n".join(faults))
    # A constant, so that this stage orders the others without making any of them rerun.
    write_text(Path("data/answers.checked"), "Every file of responses fits the held-out posts.\n")


if __name__ == "__main__":
    with stage():
        main()
