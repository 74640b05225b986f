"""The line on each system, from bundles that the released version wrote and from those of today's stage."""

from pathlib import Path

import pytest

from cueword.core.errors import CuewordError
from cueword.core.files import write_json
from cueword.systems.bundle import open_bundle
from cueword.systems.description import describe
from cueword.workspace.lineup import read_lineup
from stages import bundle

RELEASED = Path(__file__).parents[1] / "released/0.1/bundles"


def test_each_released_system_has_a_line_of_its_own():
    lines = {folder.name: describe(open_bundle(folder)) for folder in RELEASED.iterdir()}
    assert len(set(lines.values())) == 7
    assert lines["s2sa"] == "Sequence to sequence with attention (S2SA); LSTM."
    assert {name for name, line in lines.items() if "(MMI)" in line} == {"s2sa_mmi", "cwdsv_diverse"}
    assert "3 decoder layers" in lines["cwdsv_enhanced"]


def test_a_description_in_params_takes_the_place_of_the_derived_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    systems = {"plain": {"type": "file", "file": "a.txt"}, "told": {"type": "file", "file": "a.txt"}}
    systems["told"]["description"] = "Last year's entry."
    write_json(Path("params.yaml"), {"models": {}, "systems": systems, "clean": {}})
    for name in systems:
        write_json(Path(f"data/answers/{name}.json"), [])
        bundle.main(name)
    assert describe(open_bundle(Path("data/models/told"))) == "Last year's entry."
    assert describe(open_bundle(Path("data/models/plain"))).endswith("from the file a.txt.")

    systems["told"]["description"] = ["two", "lines"]
    write_json(Path("params.yaml"), {"models": {}, "systems": systems})
    with pytest.raises(CuewordError, match=r"systems\.told\.description"):
        read_lineup()
