"""Whole solves, watched from outside."""

import json
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from abduce.cache import cache_dir
from tests.models.wires import KEY
from tests.scripted import Reply, program

AUDITED = """
import json, sys
seen = set()
def audit(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        seen.add(arguments[1][:2])
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        seen.add(arguments[:2])
sys.addaudithook(audit)
from abduce.cli import main
try:
    main()
finally:
    print(json.dumps(sorted(seen)))
"""


@pytest.fixture
def task():
    train = [{"input": word, "output": word.upper()} for word in ("one", "two", "three")]
    Path("task.json").write_text(json.dumps({"train": train, "test": [{"input": "four"}]}))
    return "task.json"


def connections(*arguments):
    command = [sys.executable, "-c", AUDITED, "solve", "--json", *arguments]
    result, seen = subprocess.check_output(command, text=True, timeout=60).splitlines()
    assert json.loads(result)["attempts"] == [["FOUR"]]
    return json.loads(seen)


def test_solving_without_a_model_opens_no_connection(task):
    assert connections(task) == []


def test_solving_with_a_loopback_model_opens_no_other_connection(task, serve):
    server = serve(program("text.upper()"))
    Path("abduce.toml").write_text(server.toml())
    seen = connections(task, "--plan", "program-only")
    assert [f"http://{host}:{port}/v1" for host, port in seen] == [server.url]


def test_a_key_that_the_server_echoes_is_in_no_output_or_file(task, serve, cli, monkeypatch):
    def echo(request):
        key = request.headers["authorization"]
        return program(f"text.upper()  # {key}") if request.number % 2 else Reply(key, status=400)

    monkeypatch.setenv("CANARY_KEY", KEY)
    server = serve(echo)
    Path("abduce.toml").write_text(server.toml(api_key_env="CANARY_KEY"))
    cli("trust")
    solve = ["solve", task, "--plan", "program-only"]
    runs = [cli(*solve, "--export", "rule.py"), cli(*solve, "--json"), cli("models", "--json")]
    runs += [cli("models", "check") for _ in range(2)]
    assert "[key]" in Path("rule.py").read_text()
    kept = [(run.stdout + run.stderr).encode() for run in runs]
    kept += [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    for database in cache_dir().glob("*/cache.db"):
        with closing(sqlite3.connect(database)) as connection:
            rows = connection.execute("SELECT key, value FROM Cache").fetchall()
        kept += [key.encode() + zlib.decompress(value) for key, value in rows]
    assert not [text for text in kept if KEY.encode() in text]
