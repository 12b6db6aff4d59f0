from tests.programs.common import RIGHT, WRONG, in_turn, plan, run, source
from tests.scripted import program


def test_repair_takes_one_program_per_behaviour_and_its_first_failing_example(serve):
    same_as_wrong, fails_later = program("text + ''"), program("'cba' if text == 'abc' else 1 / 0")
    server = serve({"write": in_turn(WRONG, same_as_wrong, fails_later), "repair": RIGHT})
    result = run(server, plan([source("code", samples=3, repairs=2)]))

    failures = sorted(
        r.text.partition("Its first failure:")[2] for r in server.requests if r.step == "repair"
    )
    assert len(failures) == 2
    assert 'Example 1\nInput: "abc"\nExpected: "cba"\nIt returned: "abc"' in failures[0]
    assert "Example 2" in failures[1] and "ZeroDivisionError" in failures[1]
    assert (result.status, result.answers) == ("verified", ["olleh"])


def test_nothing_is_repaired_once_a_program_passes(serve):
    server = serve({"write": in_turn(WRONG, RIGHT)})
    assert run(server, plan([source("code", samples=2, repairs=3)])).calls == 2


def test_with_no_passing_program_the_best_is_returned_unverified(serve):
    two_of_three = program("'?' if text == 'xy' else text[::-1]")
    server = serve({"write": in_turn(WRONG, WRONG, two_of_three), "repair": "No idea."})
    result = run(server, plan([source("code", samples=3, repairs=1)]))
    assert (result.status, result.attempts) == ("unverified", [["olleh", "hello"]])
    assert "'?'" in result.program


def test_a_result_of_the_wrong_type_is_a_failure_that_says_so(serve):
    server = serve({"write": program("None"), "repair": RIGHT})
    run(server, plan([source("code", repairs=1)]))
    assert "None, which is not a string" in server.requests[-1].text


def test_the_tool_runs_code_and_its_log_stays_in_the_trace(serve):
    experiment = (
        "Let me look.\n```run\nprint('lengths', [len(x) for x in train_inputs + test_inputs])\n```"
    )
    server = serve(lambda request: RIGHT if "That run printed" in request.text else experiment)
    result = run(server, plan([source("code", tool=True)]))
    assert "lengths [3, 2, 4, 5]" in server.requests[1].text
    assert "lengths [3, 2, 4, 5]" in result.lead.trace
    assert (result.status, result.calls) == ("verified", 2)


def test_the_tool_loop_is_bounded(serve):
    server = serve("```run\nprint(1)\n```")
    result = run(server, plan([source("code", tool=True, runs=2)]))
    assert (result.status, result.calls, result.program) == ("unsolved", 3, None)
