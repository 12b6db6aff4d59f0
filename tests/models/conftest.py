import pytest

from tests.models.wires import KEY, WireServer


@pytest.fixture
def wire(monkeypatch):
    """wire(*replies) starts a `WireServer`. CANARY_KEY holds the key."""
    monkeypatch.setenv("CANARY_KEY", KEY)
    started = []

    def start(*replies):
        started.append(WireServer(replies))
        return started[-1]

    yield start
    for server in started:
        server.close()
