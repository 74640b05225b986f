"""Train one entry of `models`, going on from its checkpoint if this very run was begun before."""

import sys
from pathlib import Path

from cueword.core.files import publishing_folder, write_json
from cueword.workspace.lineup import read_lineup
from cueword.workspace.stage import stage


def main(name: str) -> None:
    if name in read_lineup().used_models:
        from cueword.workspace.training import train  # torch takes a second to import

        train(name)
        return
    print(f"{name} is not trained, since no system uses it")
    for output in ("weights", "curves"):
        with publishing_folder(Path("data", output, name)) as draft:
            write_json(draft / "unused.json", {"used": False})  # DVC keeps no empty folder


if __name__ == "__main__":
    with stage():
        main(sys.argv[1])
