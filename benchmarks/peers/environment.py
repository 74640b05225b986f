"""The peers' own Python environment. The other scripts in this folder run in it, and import nothing of cueword."""

import sys
from pathlib import Path

from benchmarks.measuring import run
from benchmarks.projects import CACHE
from cueword.core.files import fingerprint, sha256

_FAIRSEQ = "fairseq-fixed==0.12.3.1"  # fairseq 0.12, mended for later Pythons
_HERE = Path(__file__).parent
_REQUIREMENTS, _CONSTRAINTS = _HERE / "requirements.txt", _HERE.parents[1] / "constraints.txt"


def peer_command(script: str) -> list[Path]:
    """How to run one of those scripts. The environment is installed the first time."""
    python = CACHE / "peers/bin/python"
    installed = CACHE / "peers" / fingerprint(_FAIRSEQ, sha256(_REQUIREMENTS), sha256(_CONSTRAINTS))
    if not installed.exists():
        print(f"Installing the peers in {installed.parent}, once; fairseq takes minutes to compile", file=sys.stderr)
        run([sys.executable, "-m", "venv", installed.parent])
        run([python, "-m", "pip", "install", "--constraint", _CONSTRAINTS, "--requirement", _REQUIREMENTS])
        run([python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", _FAIRSEQ])
        installed.touch()
    return [python, _HERE / script]
