"""The stages of dvc.yaml, as DVC reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
from dvc.repo.reproduce import get_active_graph, plan_repro
from dvc.stage import PipelineStage
from dvc.stage import Stage as DvcStage

from pipelines.project import Project


@dataclass(frozen=True)
class Stage:
    name: str
    description: str | None
    upstream: tuple[str, ...]
    outputs: tuple[Path, ...]
    stale: bool  # before anything has run; what runs upstream may make it so later
    rivals: int  # stages that could run at the same time


def read_stages(project: Project, targets: Sequence[str]) -> list[Stage]:
    """The stages that `dvc repro TARGETS` would visit, in its order."""
    with project.repo() as repo:
        wanted = [stage for each in targets or [str(project.root / "dvc.yaml")] for stage in repo.stage.collect(each)]
        graph = get_active_graph(repo.index.graph)  # its edges point upstream
        order = plan_repro(graph, wanted)
    names = {stage: _name(stage, project.root) for stage in order}
    stale = project.dvc_json("status", *names.values())
    changed = {stage for stage in order if names[stage] in stale}
    may_run = {stage for stage in order if stage.cmd and changed & {stage, *nx.descendants(graph, stage)}}
    return [
        Stage(
            name=names[stage],
            description=stage.desc,
            upstream=tuple(names[each] for each in graph.successors(stage)),
            outputs=tuple(Path(out.fs_path) for out in stage.outs),
            stale=stage in changed,
            rivals=len(may_run - {stage} - nx.ancestors(graph, stage) - nx.descendants(graph, stage)),
        )
        for stage in order
    ]


def _name(stage: DvcStage, root: Path) -> str:
    """DVC's own `addressing` is relative to this process's folder, which need not be the project's."""
    file = str(Path(stage.path).relative_to(root))
    if not isinstance(stage, PipelineStage):
        return file
    return str(stage.name) if file == "dvc.yaml" else f"{file}:{stage.name}"
