"""Programs that fit every example, and differ on a test input."""

import json
from pathlib import Path

import pytest

from abduce.search import Rule
from abduce.tasks import make_task
from tests.programs.common import in_turn, plan, run, source
from tests.scripted import program

EXAMPLES = [("Ada Lovelace", "Lovelace"), ("Alan Turing", "Turing"), ("Li Wen", "Wen")]
NAMES = make_task(EXAMPLES, ["Grace Hopper", "John von Neumann", "Ana de la Cruz"])
SECOND, LAST, REST = "text.split()[1]", "text.split()[-1]", "text.partition(' ')[2]"


def finds(*expressions, sure=False):
    rules = [Rule(e, f"def transform(text):\n    return {e}", 1, ()) for e in expressions]
    return lambda task: [Rule(rules[0].sentence, rules[0].program, 1, (sure,) * 3), *rules[1:]]


def test_auto_stops_returns_both_and_names_the_input_that_settles_it(serve):
    result = run(serve({"write": program(LAST)}), "auto", NAMES, search=finds(SECOND, REST))
    assert (result.status, result.calls) == ("ambiguous", 1)
    assert result.attempts == [["Hopper"], ["Neumann", "von"], ["Cruz", "de"]]
    told = result.summary()["ambiguity"]
    assert SECOND in told.pop("rival_program")
    assert told == {
        "inputs": [1, 2],
        "ask": 1,
        "input": "John von Neumann",
        "answers": ["Neumann", "von", "von Neumann"],
        "rival_rule": SECOND,
    }


def test_the_input_to_ask_about_is_the_one_that_tells_most_programs_apart(serve):
    third = "text.split()[:3][-1]"
    server = serve(in_turn(*map(program, (SECOND, LAST, third))))
    result = run(server, plan([source("code", samples=3)]), NAMES)
    assert (result.ambiguity.inputs, result.ambiguity.ask) == ([1, 2], 2)


@pytest.mark.parametrize(("stop", "calls"), [({"ambiguous": True}, 2), ({}, 5)])
def test_the_stop_rule_spares_later_stages_and_the_judge(serve, stop, calls):
    server = serve({"write": in_turn(program(SECOND), program(LAST)), "judge": "FIRST: A"})
    chosen = plan(
        [source("code", samples=2), {"stop": stop}],
        [source("code", samples=2)],
        by="judge",
        judges=1,
    )
    result = run(server, chosen, make_task(EXAMPLES, ["John von Neumann"]))
    assert (result.status, result.calls) == ("ambiguous", calls)


@pytest.mark.parametrize(("sure", "status"), [(True, "verified"), (False, "ambiguous")])
def test_the_searchs_rivals_count_only_while_it_is_in_doubt(serve, sure, status):
    assert run(serve(""), "search", NAMES, search=finds(LAST, SECOND, sure=sure)).status == status


def test_a_program_that_fails_an_example_is_no_rival(serve):
    server = serve(in_turn(program(LAST), program("text")))
    result = run(server, plan([source("code", samples=2)]), NAMES)
    assert (result.status, result.ambiguity) == ("verified", None)


def test_the_command_line_asks_for_that_input_and_does_not_say_verified(cli, serve):
    Path("abduce.toml").write_text(serve(in_turn(program(SECOND), program(LAST))).toml())
    Path("plan.toml").write_text('[[stage]]\nsources = [{ channel = "code", samples = 2 }]')
    train = [{"input": given, "output": wanted} for given, wanted in EXAMPLES]
    Path("task.json").write_text(json.dumps({"train": train, "test": [{"input": "A b c"}]}))
    shown = cli("solve", "task.json", "--plan", "plan.toml").stdout
    assert "Add test 1 to them" in shown and "Ambiguous:" in shown and "Verified" not in shown
