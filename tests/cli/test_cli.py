import sys

import pytest

from tests.tiny_project import run


@pytest.mark.parametrize("command", [[], ["generate"], ["job", "export"]])
def test_help_loads_nothing_heavy(command):
    script = "from cueword.cli.main import main; main()"
    done = run(sys.executable, "-X", "importtime", "-c", script, *command, "--help")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "Usage:" in done.stdout and "typer" in imported
    assert not imported & {"torch", "great_expectations", "transformers", "dvc"}
