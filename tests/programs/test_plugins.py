"""The package in docs/extending.md, installed outside the repository and used by name."""

import json
import os
import tomllib
from pathlib import Path

import pytest

from abduce.errors import InputError
from abduce.programs import load_plan
from abduce.programs.channels import CodeChannel
from abduce.tasks.fences import fences
from tests.data import ROOT
from tests.programs.common import plan, source
from tests.scripted import program

PLAN = """
[[stage]]
sources = [{ channel = "search" }, { channel = "hinted", samples = 2 }, { channel = "hinted" }]
[select]
by = "shortest"
"""


def install(folder):
    blocks = {
        block.language: block.body
        for block in reversed([*fences((ROOT / "docs/extending.md").read_text())])
    }
    (info := folder / "abduce_tags-1.dist-info").mkdir(parents=True)
    (folder / "abduce_tags.py").write_text(blocks["python"])
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: abduce-tags\nVersion: 1\n")
    lines = []
    for group, points in tomllib.loads(blocks["toml"])["project"]["entry-points"].items():
        lines += [f"[{group}]", *(f"{name} = {target}" for name, target in points.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))
    return os.environ | {"PYTHONPATH": str(folder)}


def test_eval_uses_another_packages_channel_kind_and_selector(serve, spawn, tmp_path):
    short, long = "text.split()", "text.split() if len(text) < 5 else ['too', 'long']"
    server = serve(lambda request: program(short if request.number == 0 else long))
    Path("abduce.toml").write_text(server.toml())
    Path("plan.toml").write_text(PLAN)
    train = [{"input": "a b", "output": ["b", "a"]}, {"input": "c", "output": ["c"]}]
    test = [{"input": "d e f", "output": ["f", "e", "d"]}]
    Path("tasks.jsonl").write_text(json.dumps({"id": "t", "train": train, "test": test}))

    options = "--plan", "plan.toml", "--kind", "tags", "--budget", 1, "--out", "run", "--json"
    process = spawn("eval", "tasks.jsonl", *options, env=install(tmp_path / "site"))
    printed, errors = process.communicate()
    assert process.returncode == 0, errors
    assert json.loads(printed)["pass_at_1"] == 1, "the vote would have put the long one first"
    assert len(server.requests) == 3
    assert all("Hint: Try a regular expression." in request.text for request in server.requests)


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        (plan([source("os.system")]), "unknown channel 'os.system': choose from search, code"),
        (plan([source("code")], by="nobody"), "unknown selector 'nobody': choose from vote, judge"),
        (plan([source("code")], judgse=2), "unknown key judgse"),
        (plan([source(type("Mine", (CodeChannel,), {}))]), "'code' is abduce's own"),
    ],
)
def test_a_plan_can_name_only_what_is_installed(chosen, message):
    with pytest.raises(InputError, match=message):
        load_plan(chosen)
