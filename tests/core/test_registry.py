import sys
from functools import partial
from pathlib import Path

import pytest

from cueword.core.errors import CuewordError
from cueword.core.files import write_text
from cueword.core.processes import while_importing
from cueword.core.registry import Registry, use_plugins
from cueword.core.runtime import RuntimeSettings
from cueword.core.workers import executor
from cueword.workspace.pin import PIN, installed_version
from cueword.workspace.stage import stage

SIZES = Registry("size", "collections.abc:Sized", {"deque": "collections:deque"})
PLUGIN = "from collections.abc import Sized\nclass Fixed(Sized):\n    def __len__(self):\n        return {}\n"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    write_text(tmp_path / "params.yaml", "")
    write_text(tmp_path / "plugins/fixed.py", PLUGIN.format(3))
    monkeypatch.chdir(tmp_path)
    yield
    use_plugins(None)


def length():
    return len(SIZES.load("plugins.fixed:Fixed", "key")())


def test_a_built_in_and_a_plug_in_load_alike_and_an_edit_is_seen():
    assert SIZES.load("deque", "key").__name__ == "deque"
    assert length() == 3
    write_text(Path("plugins/fixed.py"), PLUGIN.format(44))
    assert length() == 44


@pytest.mark.parametrize("name", ["os:system", "collections:deque", "plugins:Fixed", "plugins...x:Y", None, "dequ"])
def test_nothing_but_a_short_name_or_a_plug_in_is_imported(name):
    with pytest.raises(CuewordError, match=r"key: must be one of deque, or plugins\.FILE:CLASS"):
        SIZES.load(name, "key")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("\nimport absent_library", r"fixed\.py, line 2: ModuleNotFoundError"),
        ("class Fixed(", "SyntaxError"),
        ("class Fixed: ...", "must have a class Fixed that extends Sized"),
        ("from collections.abc import Sized\nclass Fixed(Sized): ...", "must define __len__"),
    ],
)
def test_a_broken_plug_in_is_a_plain_error(text, reason):
    write_text(Path("plugins/fixed.py"), text)
    with pytest.raises(CuewordError, match=reason):
        length()


def test_a_bundle_dressed_as_a_workspace_runs_no_code_unless_the_user_names_its_folder():
    write_text(Path("bundle.json"), "{}")
    with pytest.raises(CuewordError, match=r"needs the plug-in size plugins\.fixed:Fixed"):
        length()
    use_plugins(Path("plugins"))
    assert length() == 3


FAULT = r"fixed\.py, line 4, in __len__: ZeroDivisionError"


def test_a_fault_in_a_running_plug_in_ends_a_stage_with_its_file_and_line():
    write_text(Path("plugins/fixed.py"), PLUGIN.format("1 // 0"))
    write_text(PIN, str(installed_version()))
    with pytest.raises(SystemExit, match=FAULT), stage():
        length()
    with pytest.raises(KeyError), stage():  # the library's own fault keeps its traceback
        raise KeyError


def test_it_is_named_from_another_process_too(monkeypatch):
    write_text(Path("plugins/fixed.py"), PLUGIN.format("1 // 0"))
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)

    def work(sizes, *_):
        return len(sizes.load("plugins.fixed:Fixed", "key")())

    with pytest.raises(CuewordError, match=FAULT):
        while_importing("colorsys", partial(work, SIZES))
    with pytest.raises(CuewordError, match=FAULT), executor(RuntimeSettings(workers=2)) as execute:
        list(execute(partial(work, SIZES), [1, 2]))
