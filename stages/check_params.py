"""Validate all of params.yaml, and fetch what must be downloaded, before any work starts."""

from pathlib import Path

from cueword.core.files import write_text
from cueword.workspace.params import check_params
from cueword.workspace.stage import stage


def main() -> None:
    check_params(Path("data"))
    # A constant, so that this stage orders the others without making any of them rerun.
    write_text(Path("data/params.checked"), "params.yaml is valid.\n")


if __name__ == "__main__":
    with stage():
        main()
