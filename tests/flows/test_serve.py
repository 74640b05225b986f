from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import httpx
import psutil
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentUpdate
from prefect.states import Cancelling, Scheduled

from cueword.flows.server import free_port
from tests.flows.toy import HANG, alive, ended, hanging_pid, make_project, running, until, write

SCHEDULE = {"schedule": "5 4 * * *", "timezone": "Asia/Shanghai"}


def test_a_schedule_goes_on_after_serve_is_killed_during_a_run(tmp_path):
    port = free_port()
    stage = {"cmd": f"cd '{tmp_path}/R&D 项目'; {HANG}"}
    root = make_project(tmp_path / "R&D 项目", {"slow": stage}, {"flows": {"port": port, **SCHEDULE}})
    client = SyncPrefectClient(f"http://127.0.0.1:{port}/api")
    variables = {
        "PREFECT_HOME": str(tmp_path / "prefect"),
        "PREFECT_RUNNER_POLL_FREQUENCY": "1",
        "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "1",
        "PREFECT_SERVER_SERVICES_SCHEDULER_MIN_RUNS": "5",
        "all_proxy": f"socks5://127.0.0.1:{free_port()}",
    }

    def fall_due():
        """Bring a run of the schedule forward, rather than wait for its hour."""
        until(lambda: client.api_healthcheck() is None)
        run = until(lambda: [run for run in client.read_flow_runs() if run.state.name == "Scheduled"])[0]
        assert run.auto_scheduled
        assert f"{run.expected_start_time.astimezone(ZoneInfo('Asia/Shanghai')):%H:%M}" == "04:05"
        client.set_flow_run_state(run.id, Scheduled(scheduled_time=datetime.now(UTC), name="Due"), force=True)
        return run

    with running(root, "-m", "pipelines", "serve", **variables) as serve:
        fall_due()
        assert httpx.get(f"http://127.0.0.1:{port}/ui-settings", trust_env=False).json()["api_url"] == "/api"
        hanging_pid(root)
        assert ended(client, fall_due()).message == "Another refresh is running."

        # 0.1 had a limit, whose one slot such a kill left taken.
        deployment = client.read_deployment_by_name("refresh/R-D 项目").id
        client.update_deployment(deployment, DeploymentUpdate(concurrency_limit=1))
        client.increment_concurrency_slots([f"deployment:{deployment}"], 1, "concurrency")
        family = psutil.Process(serve.pid).children(recursive=True)
        serve.kill()
    until(lambda: not any(alive(process.pid) for process in family))

    with running(root, "-m", "pipelines", "serve", **variables):
        until(
            lambda: client.api_healthcheck() is None and not client.read_deployment(deployment).global_concurrency_limit
        )
        run = fall_due()
        pid = hanging_pid(root)
        client.set_flow_run_state(run.id, Cancelling())
        assert ended(client, run).is_cancelled()
        until(lambda: not alive(pid))
        write(root, {"data/go": ""})
        assert ended(client, fall_due()).name == "Accepted"
    assert isinstance(client.api_healthcheck(), httpx.ConnectError)
