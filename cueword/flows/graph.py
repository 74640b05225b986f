"""The stages of dvc.yaml, as DVC reads them."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import networkx as nx
from dvc.repo import Repo
from dvc.repo.reproduce import get_active_graph, plan_repro
from dvc.stage import PipelineStage, Stage


class Graph:
    """The stages that `dvc repro TARGETS` would visit, by name, in its order."""

    def __init__(self, repo: Repo, targets: Sequence[str]) -> None:
        root = Path(repo.root_dir)
        wanted = [stage for each in targets or [str(root / "dvc.yaml")] for stage in repo.stage.collect(each)]
        whole = get_active_graph(repo.index.graph)  # its edges point upstream
        names = {stage: _name(stage, root) for stage in plan_repro(whole, wanted)}
        self.stages = {name: stage for stage, name in names.items()}
        self.upstream = {name: [names[each] for each in whole.successors(stage)] for stage, name in names.items()}
        self._edges = nx.DiGraph(self.upstream)

    def is_due(self, name: str) -> bool:
        """Ask once the stages before it have ended. Unlike DVC's `status`, it needs no lock, so others may run."""
        stage = self.stages[name]
        if stage.always_changed or stage.is_callback or stage.changed_stage():
            return True
        return any(each.status() for each in [*([] if stage.frozen else stage.deps), *stage.outs])

    def outputs(self, name: str) -> list[Path]:
        return [Path(out.fs_path) for out in self.stages[name].outs]

    def rivals(self, name: str) -> int:
        """How many stages could run at the same time as this one."""
        if self.stages[name].always_changed:
            return 0
        return len(self._may_run - {name} - nx.ancestors(self._edges, name) - nx.descendants(self._edges, name))

    @cached_property
    def _may_run(self) -> set[str]:
        """First needed after the stamps, which always run, have shown what else must."""
        due = {name for name, stage in self.stages.items() if not stage.always_changed and self.is_due(name)}
        following = due.union(*(nx.ancestors(self._edges, name) for name in due))
        return {name for name in following if self.stages[name].cmd}


def _name(stage: Stage, root: Path) -> str:
    """DVC's own `addressing` is relative to this process's folder, which need not be the project's."""
    file = str(Path(stage.path).relative_to(root))
    if not isinstance(stage, PipelineStage):
        return file
    return str(stage.name) if file == "dvc.yaml" else f"{file}:{stage.name}"
