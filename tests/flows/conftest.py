import os
import tempfile

import pytest

from pipelines.environment import set_defaults
from tests.flows.toy import free_port

# Prefect reads all this when it is first imported. No test may reach the developer's own server or history.
HOME = tempfile.TemporaryDirectory(prefix="prefect-")
for key in [key for key in os.environ if key.startswith("PREFECT_")]:
    del os.environ[key]
os.environ["PREFECT_HOME"] = HOME.name
set_defaults()


@pytest.fixture(scope="session")
def server():
    """One real server for all the tests, started as `serve` starts it."""
    from prefect.settings import get_current_settings

    from pipelines.serve import local_server

    with HOME, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PREFECT_SERVER_UI_ENABLED", "false")
        with local_server(free_port()):
            yield get_current_settings().api.url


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
