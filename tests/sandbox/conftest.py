import pytest

from abduce.sandbox import Limits, Sandbox


@pytest.fixture(scope="session")
def sandbox():
    """Tight limits, so that reaching them is quick."""
    sandbox = Sandbox(Limits(cpu_seconds=0.4, row_seconds=0.2, memory_mb=128, output_bytes=50_000))
    yield sandbox
    sandbox.close()
