"""The code that each stage imports. Run this file to bring the lists in dvc.yaml up to date."""

import re
import textwrap
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[2]
NOT_IMPORTED = {"report": ["cueword/report/templates"]}


def imported_code():
    """For each stage its script, then the files it imports; a folder stands for all of its modules."""
    graph = grimp.build_graph("cueword", "stages", exclude_type_checking_imports=True, cache_dir=None)
    code = {}
    for module in graph.find_children("stages"):
        stage = module.removeprefix("stages.")
        needed = {name for name in graph.find_upstream_modules(module) if not graph.find_children(name)}
        whole = {name for name in graph.find_children("cueword") if set() < graph.find_children(name) <= needed}
        paths = {name.replace(".", "/") for name in whole}
        paths |= {name.replace(".", "/") + ".py" for name in needed if name.rpartition(".")[0] not in whole}
        paths |= {path for path in NOT_IMPORTED.get(stage, []) if path.rpartition("/")[0] not in paths}
        code[stage] = [f"stages/{stage}.py", *sorted(paths)]
    return code


if __name__ == "__main__":
    text = (ROOT / "dvc.yaml").read_text(encoding="utf-8")
    for stage, paths in imported_code().items():
        old = re.search(rf"^( +)stages/{stage}\.py[^\]]*", text, re.MULTILINE)
        text = text.replace(old[0], textwrap.indent(textwrap.fill(", ".join(paths), 118 - len(old[1])), old[1]))
    (ROOT / "dvc.yaml").write_text(text, encoding="utf-8", newline="\n")
