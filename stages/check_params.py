"""Validate all of params.yaml, and fetch what must be downloaded, before any work starts."""

from pathlib import Path

from cueword.app.params import check_params
from cueword.errors import plain_errors
from cueword.files import write_text


def main() -> None:
    check_params(Path("data"))
    # A constant, so that this stage orders the others without making any of them rerun.
    write_text(Path("data/params.checked"), "params.yaml is valid.\n")


if __name__ == "__main__":
    with plain_errors():
        main()
