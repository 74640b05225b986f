import os
import tempfile

import pytest

from cueword.flows.environment import set_defaults
from tests.flows.toy import measure_reports

# Prefect reads all this when it is first imported. No test may reach the developer's own server or history.
HOME = tempfile.TemporaryDirectory(prefix="prefect-")
for key in [key for key in os.environ if key.startswith("PREFECT_")]:
    del os.environ[key]
os.environ["PREFECT_HOME"] = HOME.name
os.environ["PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL"] = "1"  # a fraction becomes 0, and a busy loop
set_defaults()


@pytest.fixture(scope="session")
def server():
    """One real server for all the tests, started as the commands start it."""
    from prefect.settings import get_current_settings

    from cueword.flows.server import local_server

    with HOME, local_server():
        yield get_current_settings().api.url


@pytest.fixture(scope="session")
def measured(tmp_path_factory):
    return measure_reports(tmp_path_factory.mktemp("measured"), [10, 20, 56, 63, 68, 80, 90])


@pytest.fixture
def tmp_path(tmp_path):
    """A folder named as many users' are."""
    (folder := tmp_path / "我的 项目").mkdir()
    return folder


@pytest.fixture
def prefect_client(server):
    from prefect import get_client

    with get_client(sync_client=True) as client:
        yield client


@pytest.fixture
def artifact(prefect_client):
    """The newest artifact with a key."""
    from prefect.artifacts import Artifact

    return lambda key: Artifact.get(key).data
