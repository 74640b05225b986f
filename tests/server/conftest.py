import threading
from contextlib import ExitStack, contextmanager

import pytest

import cueword
from cueword.core.errors import DownloadError
from cueword.server.listening import Server, allowed_hosts, listen


class Gated:
    """A real system whose calls are recorded, and can be held so that a test decides what waits behind them."""

    def __init__(self, system):
        self.real, self.batches, self.threads = system, [], set()
        self.entered, self.gate = threading.Event(), threading.Event()
        self.gate.set()

    def __getattr__(self, name):
        return getattr(self.real, name)

    def respond(self, posts, **choices):
        self.batches.append(posts)
        self.threads.add(threading.get_ident())
        self.entered.set()
        assert self.gate.wait(60)
        if "CRASH" in posts:
            raise RuntimeError("as if memory ran out")
        if "OFFLINE" in posts:
            raise DownloadError("as if its endpoint were down")
        return self.real.respond(posts, **choices)

    @contextmanager
    def held(self):
        self.entered.clear()
        self.gate.clear()
        try:
            yield
        finally:
            self.gate.set()


@pytest.fixture(scope="session")
def loaded(finished_project):
    names = ["cwdsv_base", "s2sa", "s2sa_mmi", "s2sa_pmi", "cwdsv_enhanced", "dvs2s"]
    return {name: cueword.load(finished_project / "data/models" / name) for name in names}


@pytest.fixture
def systems(loaded):
    return {name: Gated(system) for name, system in loaded.items()}


@pytest.fixture
def url(systems):
    """A real server on a free port, whose queue holds 100 posts."""
    with ExitStack() as stack:
        listener = stack.enter_context(listen("127.0.0.1", 0))
        server = Server(systems, 100, allowed_hosts("127.0.0.1", "127.0.0.1"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
