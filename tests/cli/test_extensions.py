"""Another package's channel, kind, selector and metric, found by their entry points."""

import json
import os
from pathlib import Path

from tests.eval.support import write_jsonl

PACKAGE = """
import dspy
import abduce
from abduce.programs import Candidate
from abduce.programs.channels import Channel
from abduce.programs.source import Source
from abduce.tasks.value import ValueKind

class BagKind(ValueKind):
    name = "bag"
    def key(self, value):
        return repr(sorted(value))

class EchoSource(Source):
    channel: str = "echo"

class Echo(Channel):
    settings = EchoSource
    def forward(self, task):
        answers = [[0], [0], task.test[0]]
        made = [Candidate("echo", "", at, {0: value}) for at, value in enumerate(answers)]
        return dspy.Prediction(candidates=made)

class Last(dspy.Module):
    def forward(self, task, candidates):
        return dspy.Prediction(answers=[candidates[-1].answers[0]])

BAG = BagKind()

def overlap(wanted, got):
    return len({*wanted} & {*got}) / len({*wanted} | {*got})
"""
ENTRY_POINTS = """
[abduce.kinds]
bag = bags:BAG
[abduce.channels]
echo = bags:Echo
[abduce.selectors]
last = bags:Last
[abduce.metrics]
overlap = bags:overlap
"""


def test_eval_uses_them_and_report_names_the_one_that_it_lacks(spawn, cli):
    installed = Path("site/bags-1.dist-info")
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: bags\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(ENTRY_POINTS)
    Path("site/bags.py").write_text(PACKAGE)
    Path("plan.toml").write_text(
        '[[stage]]\nsources = [{ channel = "search" }, { channel = "echo" }]\n[select]\nby = "last"'
    )
    pairs = [{"input": [1, 2], "output": [2, 1]}, {"input": [3, 4], "output": [3]}]
    write_jsonl("tasks.jsonl", [{"train": pairs[:1], "test": pairs[1:]}])
    options = "--plan", "plan.toml", "--kind", "bag", "--metric", "overlap", "--out", "run"
    environment = os.environ | {"PYTHONPATH": "site"}
    stdout, stderr = spawn("eval", "tasks.jsonl", *options, "--json", env=environment).communicate()
    assert (stderr, json.loads(stdout)["score"]) == ("", 0.5)
    assert "needs another package: unknown kind 'bag'" in cli("report", "run").stderr
