import gc
import json
import os
import subprocess
import sys
from functools import cache

import pytest
import typer.main
from hypothesis import settings

from tests.scripted import ScriptedModel

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

# Or each of the processes that tests start would compile abduce afresh, in a third of a second.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Typer builds every command from its signature on each call, and `cli` makes hundreds of calls.
typer.main.get_command = cache(typer.main.get_command)


def pytest_collection_finish():
    """The collector would otherwise keep going through every library that the tests import."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """Each test has a cache of its own, and a working folder with no abduce.toml."""
    monkeypatch.setenv("ABDUCE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # or DSPy downloads a table
    for name in [name for name in os.environ if name.endswith(("_API_BASE", "_BASE_URL"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def serve():
    """serve(script, latency=0) starts a `ScriptedModel`."""
    started = []

    def start(script, latency=0.0):
        started.append(ScriptedModel(script, latency))
        return started[-1]

    yield start
    for server in started:
        server.close()


class Finished(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture
def cli(capsys, monkeypatch):
    """cli("solve", ...) runs the real entry point in this process, which spares its start-up."""
    from abduce.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["abduce", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            main()
        return Finished(arguments, exit.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def spawn():
    """spawn("eval", ...) starts abduce as its own process, for tests of signals and sharing."""
    started = []

    def start(*arguments, **options):
        command = [sys.executable, "-m", "abduce", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        started.append(subprocess.Popen(command, text=True, **pipes | options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
