"""Write each stage's stamp. DVC then reruns the stages whose stamps have changed."""

from pathlib import Path

from cueword.core.files import publishing_folder, write_json
from cueword.core.stamps import parsed
from cueword.workspace.stage import stage
from cueword.workspace.stamps import PARSED, STAMPS, stage_stamps


def main() -> None:
    with publishing_folder(STAMPS) as draft:
        for name, stamp in stage_stamps().items():
            write_json(draft / f"{name}.json", stamp)
    write_json(PARSED, parsed)
    Path("data/weights").mkdir(exist_ok=True)  # every bundle depends on it, even where no model is trained


if __name__ == "__main__":
    with stage():
        main()
