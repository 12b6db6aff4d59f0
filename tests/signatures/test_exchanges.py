"""Model-written replies to every prompt, played back through the command line."""

import json
from difflib import SequenceMatcher
from pathlib import Path

import pytest

from abduce.programs.steps.base import STEPS

FOLDER = Path(__file__).parent / "exchanges"


def likeness(first, second):
    return SequenceMatcher(None, first.splitlines(), second.splitlines()).ratio()


@pytest.mark.parametrize("kind", ["grid", "text"])
def test_todays_prompts_were_answered_readably_and_rightly(cli, serve, kind):
    stored = json.loads((FOLDER / f"{kind}.json").read_text())
    left, stale = list(stored["exchanges"]), []

    def reply(request):
        asked = request.parts("text")[-1]
        same_step = [exchange for exchange in left if exchange["step"] == request.step]
        exchange = max(same_step, key=lambda item: likeness(item["request"], asked))
        left.remove(exchange)
        # What comes earlier may quote replies, which can arrive in another order.
        if asked.split("\n\n")[-2:] != exchange["request"].split("\n\n")[-2:]:
            stale.append(request.step)
        return exchange["reply"]

    server = serve(reply)
    Path("abduce.toml").write_text(server.toml(vision=True, concurrency=1))
    Path("task.json").write_text(json.dumps(stored["task"]))
    result = cli("solve", "task.json", "--plan", FOLDER / "plan.toml", "--json").json

    assert not stale, "these prompts changed: have a capable model answer them again"
    assert {*server.steps, "answer_all"} == {  # for that one, see test_brief_exchanges.py
        name for name, step in STEPS.items() if "tests." not in step.__module__
    }
    assert (result["failures"], left) == ({}, [])
    assert not result["reasons"][0][0].startswith("No verdict")
    assert stored["task"]["test"][0]["output"] in result["attempts"][0]
