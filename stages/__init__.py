"""One script for each stage of dvc.yaml. DVC runs them with whichever `python` comes first on the PATH."""

import sys
from importlib import metadata

try:
    metadata.version("cueword")
except metadata.PackageNotFoundError:
    sys.exit(
        f"error: DVC runs the stages with {sys.executable}, which has no cueword. "
        "Activate the environment that has it, as with `. .venv/bin/activate`, and run again"
    )
