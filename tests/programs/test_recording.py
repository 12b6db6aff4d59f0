import json
from dataclasses import replace
from pathlib import Path

import pytest

from abduce.errors import InputError
from abduce.programs import Recording, Runtime, Solver
from abduce.programs.recording import lines
from tests.programs.common import REVERSE, RIGHT, WRONG, plan, run, source
from tests.scripted import answer

TWO_INPUTS = replace(REVERSE, test=("hello", "no"))
EVERYTHING = plan([source("recorded")])


def recorded(rows):
    Path("pool.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Recording.read(Path("pool.jsonl"))


def replay(recording, chosen, task=TWO_INPUTS):
    return Solver(chosen, Runtime(recording=recording))(task=task)


def row(model, sample, value, **more):
    fixed = {"task": "reverse", "test_index": 0, "channel": "text", "cost_usd": 1.0}
    return fixed | {"model": model, "sample": sample, "answer": value} | more


def test_a_run_replays_to_its_own_result_at_its_own_price(serve):
    script = {
        "write": WRONG,
        "repair": RIGHT,
        "answer": lambda r: answer(f"guess {r.number}"),
        "propose": "Rule: x",
        "implement": WRONG,
    }
    chosen = plan(
        [source("search"), source("text", samples=2, weight=3)],
        [source("code", samples=2, repairs=1), source("hypothesis", hypotheses=1, programs=2)],
    )
    live = run(serve(script), chosen, TWO_INPUTS)
    again = replay(recorded(lines(TWO_INPUTS, live.candidates)), chosen)
    assert (again.attempts, again.status, again.program) == (
        live.attempts,
        live.status,
        live.program,
    )
    assert (again.cost_usd, again.spent_usd, again.shortfall) == (
        pytest.approx(live.cost_usd),
        0,
        0,
    )


def test_a_source_draws_only_on_what_was_recorded_with_its_options(serve):
    server = serve(lambda request: answer(f"guess {request.number}"))
    longer = source("text", think_longer=True)
    live = run(server, plan([source("text")], [longer]), REVERSE)
    rows = list(lines(REVERSE, live.candidates))
    assert [(row["options"], row["sample"]) for row in rows] == [
        ({}, 0),
        ({"think_longer": True}, 0),
    ]
    assert replay(recorded(rows), plan([longer]), REVERSE).answers == ["guess 1"]
    assert replay(recorded(rows), plan([source("text", samples=2)]), REVERSE).shortfall == 1


def test_where_options_were_not_recorded_any_source_of_the_channel_draws_on_them():
    pool = recorded([row("a", 0, "first"), row("a", 1, "second", options="another's key")])
    result = replay(pool, plan([source("text"), source("text", think_longer=True)]), REVERSE)
    assert (result.attempts, result.shortfall) == ([["first", "second"]], 0)


def test_the_stored_sample_of_format_2_still_replays():
    pool = Recording.read(Path(__file__).parent / "samples/recording-2.jsonl")
    assert replay(pool, plan([source("text", think_longer=True)]), REVERSE).answers == ["olleh"]


def test_a_plan_takes_the_first_samples_and_reports_what_was_never_recorded():
    pool = recorded([row("a", 7, "second"), row("a", 3, "first"), row("b", 0, "other")])
    result = replay(pool, plan([source("text", model="a")], [source("text", model="b", samples=3)]))
    assert (result.attempts, result.cost_usd, result.shortfall) == ([["first", "other"], []], 2, 2)


def test_an_unreadable_or_ill_typed_answer_still_costs():
    result = replay(recorded([row("a", 0, None), row("a", 1, [1]), row("a", 2, "x")]), EVERYTHING)
    assert (result.attempts[0], result.cost_usd) == (["x"], 3)


def test_a_program_recorded_without_results_is_run():
    pool = recorded([{"task": "reverse", "program": "def transform(text):\n    return text[::-1]"}])
    assert replay(pool, EVERYTHING).answers == ["olleh", "on"]


def test_a_program_recorded_for_one_input_stays_so_in_a_replay_of_the_replay():
    rows = [row("a", 0, "olleh", program="one"), row("a", 0, "on", program="two", test_index=1)]
    first = replay(recorded(rows), EVERYTHING)
    again = replay(recorded(lines(TWO_INPUTS, first.candidates)), EVERYTHING)
    whole = len(TWO_INPUTS.train), len(TWO_INPUTS.train)
    assert [(item.asked, item.fit[:2]) for item in again.candidates] == [(0, whole), (1, whole)]


def test_the_stored_sample_of_format_1_still_replays():
    result = replay(Recording.read(Path(__file__).parent / "samples/recording-1.jsonl"), EVERYTHING)
    assert (result.status, result.attempts) == ("verified", [["olleh", "x"], ["on", "x"]])
    assert result.cost_usd > 0


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no recorded candidates"),
        ([row("a", 0, "x", cost_usd=float("inf"))], "cost_usd: .*finite"),
        ([row("a", 0, "x", format=3)], "upgrade abduce"),
        ([row("a", 0, "x"), {"answer": 1}], "line 2: task"),
    ],
)
def test_a_faulty_recording_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        recorded(rows)
