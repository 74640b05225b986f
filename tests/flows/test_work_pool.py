import shutil

from prefect.client.schemas.actions import WorkPoolCreate
from prefect.workers.process import ProcessWorker

from cueword.flows.environment import child_environment
from tests.flows.toy import ROOT, ended, git, make_project, python


def test_prefect_yaml_deploys_to_a_work_pool(tmp_path, server, prefect_client):
    flows = {"schedule": "5 4 1 1 *", "timezone": "Asia/Shanghai"}
    root = make_project(tmp_path / "project", {"work": {"cmd": "true"}}, {"flows": flows})
    shutil.copy(ROOT / "prefect.yaml", root)
    shutil.copytree(ROOT / "pipelines", root / "pipelines")
    template = ProcessWorker.get_default_base_job_template()
    prefect_client.create_work_pool(WorkPoolCreate(name="cueword", type="process", base_job_template=template))
    variables = {"PREFECT_API_URL": server, "PATH": child_environment()["PATH"]}
    python(root, "-m", "prefect", "--no-prompt", "deploy", "--all", **variables)
    deployments = [prefect_client.read_deployment_by_name(f"{name}/pool") for name in ("refresh", "reproduce", "sweep")]
    schedules = [(each.schedule.cron, each.schedule.timezone) for found in deployments for each in found.schedules]
    assert schedules == [("5 4 1 1 *", "Asia/Shanghai")]

    run = prefect_client.create_flow_run_from_deployment(deployments[0].id)
    python(tmp_path, "-m", "prefect", "worker", "start", "--pool", "cueword", "--run-once", **variables)
    assert ended(prefect_client, run).name == "Accepted"
    assert git(root, "diff", "--name-only", "main", "results") == "dvc.lock"
