import os
import subprocess
import sys
from functools import partial

import pytest

from cueword.core.errors import CuewordError
from cueword.core.processes import while_importing
from cueword.core.settings import read_params


@pytest.fixture
def unimported(monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    return "colorsys"


def test_work_runs_elsewhere_only_while_there_is_something_to_import(unimported):
    assert while_importing(unimported, os.getppid) == os.getpid()
    assert while_importing(unimported, os.getpid) == os.getpid()


def test_a_fault_in_the_work_or_its_death_is_a_plain_error(unimported, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "params.yaml").write_text("[")
    with pytest.raises(CuewordError, match="not valid YAML"):
        while_importing(unimported, read_params)
    with pytest.raises(CuewordError, match="died"):
        while_importing("tabnanny", partial(os._exit, 1))


def test_a_worker_whose_parent_died_before_it_started_ends():
    program = "import time, cueword.core.orphans as p; p.end_with_parent(parent=-1); time.sleep(600)"
    assert subprocess.run([sys.executable, "-c", program], timeout=300).returncode == 1
