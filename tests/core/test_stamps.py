import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from cueword.core.files import read_json, write_text
from cueword.core.stamps import stamp
from cueword.workspace.stamps import stage_stamp
from tests.tiny_project import ROOT, editing_params, run

SOURCE = '''"""About."""
from typing import TYPE_CHECKING
from . import near

if TYPE_CHECKING:
    import plugins.typed

def f(x):
    """Doubles."""
    import yaml, tqdm, numpy.linalg
    from plugins.far import g
    return 2 * x  # why
'''


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("params.yaml", "plugins/near.py", "plugins/far.py", "plugins/typed.py", "plugins/other.py"):
        write_text(Path(name), "")
    write_text(Path("plugins/mine.py"), SOURCE)


def test_a_stamp_has_all_that_is_imported_and_the_libraries_that_decide(plugins):
    found = stamp("plugins.mine:f")
    assert list(found["code"]) == ["plugins.far", "plugins.mine", "plugins.near"]
    minor = {name: ".".join(version(name).split(".")[:2]) for name in ("numpy", "PyYAML")}
    assert found["libraries"] == {"numpy": minor["numpy"], "yaml": minor["PyYAML"]}


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [("why", "because", True), ("Doubles", "Twice", True), ("2 * x", "(\n2*x)", True), ("2 *", "2.0 *", False)],
)
def test_only_a_change_of_meaning_changes_it(plugins, old, new, same):
    before = stamp("plugins.mine")
    write_text(Path("plugins/mine.py"), SOURCE.replace(old, new))
    assert (stamp("plugins.mine") == before) == same


@pytest.mark.parametrize(
    ("file", "counts"),
    [("词表.txt", True), ("lists/a.txt", True), ("mine.json", True), ("other.txt", False), ("lists/.a.swp", False)],
)
def test_a_file_that_a_plug_in_names_is_part_of_it(plugins, file, counts):
    write_text(Path("plugins/mine.py"), 'FILES = "plugins/词表.txt", "lists"  # not other.txt')
    write_text(Path("plugins", file), "one")
    before = stamp("plugins.mine")["code"]
    write_text(Path("plugins", file), "two")
    assert (stamp("plugins.mine")["code"] != before) == counts


def test_labels_are_made_again_for_a_new_model_that_no_system_uses(plugins):
    shutil.copy(ROOT / "params.yaml", ".")
    before = stage_stamp("labels")
    with editing_params() as params:
        params["models"]["spare"] = {"method": "s2sa"}
    assert stage_stamp("labels") != before  # or train@spare would depend on a folder that is not there


@pytest.fixture
def restamped(project, tmp_path):
    """Runs the stamps stage on a copy of the library, in `site`, and gives the stages whose stamps changed."""
    site = tmp_path / "site"
    shutil.copytree(ROOT / "cueword", site / "cueword", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "stages", "stages", dirs_exist_ok=True)
    shutil.copy(ROOT / ".cueword-version", ".")

    def stamps():
        run(sys.executable, "-m", "stages.stamps", PYTHONPATH=str(site))
        return {path.stem: read_json(path) for path in Path("data/stamps").iterdir()}

    before = stamps()
    return site, lambda: {name for name, found in stamps().items() if found != before.get(name)} - {"check_params"}


def append(path, text):
    write_text(path, path.read_text(encoding="utf-8") + text)


def test_a_comment_in_every_file_of_the_library_makes_nothing_stale(restamped):
    site, changed = restamped
    for path in [*site.rglob("*.py"), *Path("stages").glob("*.py")]:
        append(path, "\n# a comment\n")
    assert changed() == set()


def test_a_change_in_one_method_touches_only_what_runs_it(restamped):
    site, changed = restamped
    append(site / "cueword/models/methods/s2sa_pmi.py", "\nLIMIT = 1\n")
    assert changed() == {"labels", "train@s2sa_pmi", "bundle@s2sa_pmi", "decode@s2sa_pmi"}


def test_a_change_in_a_metric_or_a_new_built_in_touches_no_model(restamped):
    site, changed = restamped
    append(site / "cueword/evaluation/metrics/bleu.py", "\nLIMIT = 1\n")
    append(site / "cueword/models/methods/__init__.py", '\nMETHODS.built_in["new"] = "cueword.new:New"\n')
    assert changed() == {"metrics"}


def test_a_model_follows_the_one_that_it_starts_from(restamped):
    with editing_params() as params:
        params["models"]["s2sa"]["seed"] = 2
    assert restamped[1]() == {"train@dvs2s"}  # DVC sees the parameters of train@s2sa itself


@pytest.mark.parametrize(
    ("library", "touched", "spared"),
    [
        ("torch", {"train@s2sa", "decode@s2sa", "metrics"}, {"ingest", "segment", "vectors"}),
        ("spacy_pkuseg", {"segment"}, {"ingest", "train@s2sa"}),
        ("subword_nmt", {"bpe"}, {"segment", "train@s2sa"}),
        ("sacrebleu", {"metrics"}, {"segment", "train@s2sa", "decode@s2sa"}),
    ],
)
def test_a_librarys_minor_version_counts_where_it_is_used_and_its_patch_nowhere(restamped, library, touched, spared):
    site, changed = restamped
    metadata, (major, minor, *_) = site / f"{library}-0.dist-info/METADATA", version(library).split(".")
    write_text(metadata, f"Name: {library}\nVersion: {major}.{minor}.99\n")
    assert changed() == set()
    write_text(metadata, f"Name: {library}\nVersion: {major}.{int(minor) + 1}.0\n")
    assert touched <= (found := changed()) and not spared & found
