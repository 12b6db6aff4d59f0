import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from abduce.errors import InputError
from abduce.programs.picks import PicksFile
from tests.programs.common import REVERSE, RIGHT, WRONG, in_turn, plan, run, source
from tests.scripted import answer


def numbered_ideas(request):
    return f"Rule: idea number {request.number}."


def test_hypothesis_search_goes_through_every_step_and_a_second_run_is_free(serve):
    summaries = "\n".join(f"{n}. Summary number {n}." for n in range(1, 11))
    server = serve(
        {"propose": numbered_ideas, "summarize": summaries, "implement": WRONG, "repair": RIGHT}
    )
    result = run(server, "hypothesis-search")

    assert Counter(server.steps) == {"propose": 64, "summarize": 1, "implement": 64, "repair": 1}
    assert (result.status, result.answers, result.rule) == (
        "verified",
        ["olleh"],
        "Summary number 1.",
    )
    assert len({request.puzzle for request in server.requests}) == 1, "the prefix is not shared"
    assert server.requests[0].text.count("<other_puzzle>") == 2
    assert [step[0].signature.__name__ for step in result.chain] == [
        "ProposeSignature",
        "SummarizeSignature",
        "RepairSignature",
    ]
    assert run(server, "hypothesis-search").summary() == result.summary() | {
        "spent_usd": 0,
        "new_calls": 0,
    }
    assert len(server.requests) == 130


def test_more_hypotheses_and_programs_buy_only_the_difference(serve):
    server = serve({"propose": numbered_ideas, "implement": RIGHT})
    run(server, plan([source("hypothesis", hypotheses=2, programs=1)]))
    run(server, plan([source("hypothesis", hypotheses=3, programs=2)]))
    assert Counter(server.steps) == {"propose": 3, "implement": 6}


def test_an_unreadable_summary_falls_back_on_the_proposals(serve):
    server = serve({"propose": numbered_ideas, "summarize": "", "implement": RIGHT})
    result = run(server, plan([source("hypothesis", hypotheses=3, filter="summarize", keep=2)]))
    assert (result.status, Counter(server.steps)["implement"]) == ("verified", 2)


def test_ranking_keeps_the_hypothesis_that_reproduces_a_hidden_example(serve):
    script = {
        "propose": in_turn("Rule: shout.", "Rule: mirror.", "Rule: drop."),
        "answer": lambda request: answer("noon" if "mirror" in request.text else "NOON"),
        "implement": RIGHT,
    }
    server = serve(script)
    result = run(server, plan([source("hypothesis", hypotheses=3, filter="rank", keep=1)]))
    assert [item.hypothesis for item in result.candidates] == ["mirror."]
    assert not any("noon" in r.puzzle for r in server.requests if r.step == "answer")


def test_a_written_hypothesis_is_implemented_with_no_proposal(serve):
    server = serve({"implement": RIGHT})
    result = run(server, "human-written", replace(REVERSE, hypotheses=("Read it backwards.",)))
    assert (result.rule, result.calls) == ("Read it backwards.", 8)
    assert "Suggested rule: Read it backwards." in server.requests[0].text


def test_a_picks_file_lists_the_hypotheses_and_then_supplies_the_choice(serve):
    server, path = serve({"propose": numbered_ideas, "implement": RIGHT}), Path("picks.json")
    chosen = plan([source("hypothesis", hypotheses=3, filter="human")])
    waiting = run(server, chosen, pick=PicksFile(path))
    assert waiting.incomplete and waiting.status == "unsolved"

    entries = json.loads(path.read_text())
    entries["reverse"]["picks"] = [2, "My own wording."]
    path.write_text(json.dumps(entries))
    result = run(server, chosen, pick=PicksFile(path))
    assert [item.hypothesis for item in result.candidates] == [
        entries["reverse"]["hypotheses"]["2"],
        "My own wording.",
    ]
    assert Counter(server.steps) == {"propose": 3, "implement": 2}

    path.write_text('{"reverse": [9]}')
    with pytest.raises(InputError, match="numbers from 1 to 3"):
        run(server, chosen, pick=PicksFile(path))


def test_parsel_finds_a_working_program_among_implementations_that_all_fail(serve):
    def implementation(split, join):
        return (
            f"```python\ndef split(text):\n    return {split}\n\n"
            f"def join(parts):\n    return {join}\n\n"
            "def transform(text):\n    return join(split(text))\n```"
        )

    halves = in_turn(
        implementation("list(text)[::-1]", "'-'.join(parts)"),
        implementation("[text]", "''.join(parts)"),
    )
    server = serve({"decompose": implementation("...", "..."), "implement": halves})
    chosen = plan([source("hypothesis", hypotheses=0, decompositions=1, programs=2)])
    result = run(server, chosen, replace(REVERSE, hypotheses=("Reverse it.",)))

    assert [item.verified for item in result.candidates] == [False, False, True]
    assert (result.status, result.answers, result.calls) == ("verified", ["olleh"], 3)
