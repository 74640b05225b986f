"""One script for each stage of dvc.yaml. DVC runs them with whichever `python` comes first on the PATH."""

import atexit
import gc
import sys
from importlib import metadata

# Large libraries make objects that last as long as the process. Searching them for garbage, while they are imported
# and again at the exit, would take a third of a short stage's time.
gc.set_threshold(100_000)
atexit.register(gc.freeze)

try:
    metadata.version("cueword")
except metadata.PackageNotFoundError:
    sys.exit(
        f"error: DVC runs the stages with {sys.executable}, which has no cueword. "
        "Activate the environment that has it, as with `. .venv/bin/activate`, and run again"
    )
