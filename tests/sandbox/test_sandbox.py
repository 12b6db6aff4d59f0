import copy
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abduce.errors import InputError
from abduce.sandbox import Limits, Outcome, Sandbox, shared
from tests.data import ROOT, needs_public_data
from tests.sandbox.recorded import recorded_programs

IDENTITY = "def transform(x): return x"
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)
FAULTS = {
    "raise KeyError(x)": "KeyError: 1\nline 4: raise KeyError(x)",
    "while True: pass": "Timeout",
    "re.match('(a*)*b', 'a' * 60)": "Timeout",
    "while True:\n            try: sum(range(999))\n            except BaseException: pass": "Time",
    "return len(bytes(2**30))": "MemoryError: the program needs more than 128 MB",
    "while True: kept.append(bytes(2**22))": "MemoryError",
    "sys.exit(3)": "SystemExit: 3",
    "os._exit(0)": "Crash",
    "import ctypes; ctypes.string_at(0)": "Crash",
    "return transform(x)": "RecursionError",
    "return input()": "EOFError",
    "time.sleep(60)": "PermissionError",
    "return 'x' * 60_000": "Too large",
    "return {x}": "Bad result: it is not JSON: it holds a set",
    "return float('nan')": "Bad result",
    "return '\\ud800'": "Bad result",
    "kept.append(kept); return kept": "Bad result",
    "return eval('[' * 99 + ']' * 99)": "Bad result",
}


def failing_on_one(statement):
    return (
        "import os, re, sys, time; kept = []\n"
        f"def transform(x):\n    if x == 1:\n        {statement}\n    return x"
    )


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(JSON, max_size=4))
def test_any_json_comes_back_unchanged(sandbox, values):
    assert sandbox.run(IDENTITY, values) == [Outcome(value) for value in values]
    assert sandbox.map(IDENTITY, values) == (values, {})


def test_numpy_is_predefined_and_its_values_become_json(sandbox):
    program = "def transform(g): return g.T, np.sum(g), {g[0, 0]: g.any()}, [np.float32(0.5)]"
    [outcome] = sandbox.run(program, [[[1, 2]]], as_array=True)
    assert outcome == Outcome([[[1], [2]], 3, {"1": True}, [0.5]])


def test_a_huge_array_is_refused_before_it_is_converted(sandbox):
    [outcome] = sandbox.run("def transform(x): return np.broadcast_to(0, (10**5, 10**5))", [0])
    assert outcome.error == "Too large: the result has 10,000,000,000 cells."


@pytest.mark.parametrize(("statement", "error"), FAULTS.items())
def test_a_fault_costs_only_its_own_input(sandbox, statement, error):
    before, failed, after = sandbox.run(failing_on_one(statement), [0, 1, 2])
    assert (before, after) == (Outcome(0), Outcome(2))
    assert failed.error.startswith(error)
    assert (failed.value, failed.transient) == (None, False)


@pytest.mark.parametrize(("statement", "error"), FAULTS.items())
def test_a_fault_costs_only_its_own_row(sandbox, statement, error):
    rows = list(range(-1500, 1500))
    values, errors = sandbox.map(failing_on_one(statement), rows)
    assert values == [None if row == 1 else row for row in rows]
    assert list(errors) == [rows.index(1)]
    assert errors[rows.index(1)].startswith(error)


@pytest.mark.parametrize(
    "statement",
    [
        "import _thread; lock = _thread.allocate_lock(); lock.acquire(); lock.acquire()",
        "import signal; signal.setitimer(signal.ITIMER_PROF, 0); sum(range(10**15))",
    ],
)
def test_a_program_that_evades_the_cpu_timer_meets_the_clock(statement):
    sandbox = Sandbox(Limits(wall_seconds=0.5, row_seconds=0.2))
    before, failed = sandbox.run(failing_on_one(statement), [0, 1])
    assert before == Outcome(0)
    assert failed.transient
    assert failed.error.startswith("Timeout")
    assert sandbox.map(failing_on_one(statement), [0, 1, 2]) == ([0, None, 2], {1: failed.error})


def test_time_shrinks_after_a_timeout_and_returns_after_an_answer(sandbox):
    program = "import signal\ndef transform(x):\n    while x: pass\n"
    program += "    return round(signal.setitimer(signal.ITIMER_PROF, 1)[0], 1)"
    outcomes = sandbox.run(program, [0, 1, 0, 0])
    assert [outcome.value for outcome in outcomes] == [0.4, None, 0.1, 0.4]


def test_printing_and_main_blocks_do_not_touch_the_result(sandbox):
    program = "def transform(x):\n    print('[[9],{}]\\n' * 99999)\n    return x\n"
    program += "if __name__ == '__main__':\n    1 / 0"
    assert sandbox.run(program, [1, 2]) == [Outcome(1), Outcome(2)]


def test_no_state_passes_between_inputs_or_programs(sandbox):
    counter = "seen = []\ndef transform(x):\n    seen.append(x)\n    return seen"
    assert sandbox.run(counter, [1, 2]) == [Outcome([1]), Outcome([2])]
    vandal = "import builtins\ndef transform(x):\n    np.sum = builtins.abs = None"
    assert sandbox.run(vandal, [0]) == [Outcome()]
    assert sandbox.run("def transform(x): return abs(np.sum(x))", [[-1, -2]]) == [Outcome(3)]


def test_results_and_errors_repeat_on_another_server(sandbox):
    program = """import random
def transform(x):
    if x == 1: raise ValueError(object())
    if x == 2: from json import nothing
    return random.random(), np.random.rand(), list(set("abcdefgh"))"""
    outcomes = sandbox.run(program, [0, 1, 2, 0])
    assert outcomes == Sandbox().run(program, [0, 1, 2, 0])
    assert outcomes[0] == outcomes[3]
    assert outcomes[1].error.startswith("ValueError: <object object>\n")
    assert outcomes[2].error.startswith("ImportError: cannot import name 'nothing' from 'json'\n")


@pytest.mark.parametrize(
    ("program", "error"),
    [
        (
            "x = 1\ndef transform(x:\n",
            "SyntaxError: '(' was never closed\nline 2: def transform(x:",
        ),
        ("x = 1", "The program defines no function named transform."),
        ("import pandas", "ModuleNotFoundError: No module named 'pandas'\nline 1: import pandas"),
        ("import os; os._exit(0)", "Crash: the program's process ended without returning a value."),
    ],
)
def test_a_program_that_cannot_load_fails_everywhere_alike(sandbox, program, error):
    assert sandbox.run(program, [1, 2]) == [Outcome(error=error)] * 2
    assert sandbox.map(program, [1, 2]) == ([None, None], {0: error, 1: error})


def test_libraries_load_inside_confinement():
    program = """
import importlib
from dataclasses import dataclass
@dataclass
class Cell:
    size: "int"
def transform(name):
    importlib.import_module(name)
    return Cell(int(np.linalg.det(np.eye(300) @ np.eye(300)))).size"""
    names = ["scipy.ndimage", "hashlib", "zlib", "uuid", "difflib", "zoneinfo", "urllib.parse"]
    assert Sandbox().run(program, names) == [Outcome(1)] * len(names)


def test_map_executes_the_source_once_and_copies_each_result(sandbox):
    program = "seen = []\ndef transform(x):\n    seen.append(x)\n    return seen"
    assert sandbox.map(program, [1, 2, 3]).values == [[1], [1, 2], [1, 2, 3]]


def test_map_caps_its_whole_output(sandbox):
    values, errors = sandbox.map("def transform(x): return 'x' * 40_000", range(1000))
    assert len(values) == 1000
    assert 100 < values.index(None) < 200
    assert set(errors.values()) == {"Too large: earlier rows used up the output."}


def test_inputs_beyond_the_memory_limit_are_refused():
    with pytest.raises(InputError, match="do not fit in the sandbox's 4 MB"):
        Sandbox(Limits(memory_mb=4)).map(IDENTITY, ["x" * 100] * 100_000)


def test_a_script_shows_prints_then_its_last_expression(sandbox):
    code = "print(len(grids), 'é')\nif __name__ == '__main__': print('main')\ngrids[0].shape"
    assert sandbox.script(code, {"grids": [[[1, 2]]]}, as_array=True) == "1 é\nmain\n(1, 2)"


def test_a_script_keeps_what_it_printed_before_failing(sandbox):
    assert sandbox.script("print(1)\n1 / 0", {}) == (
        "1\nZeroDivisionError: division by zero\nline 2: 1 / 0"
    )
    output = sandbox.script("print('first')\nwhile True: print('\\x1b[2Jagain' * 99)", {})
    assert output.startswith("first\n")
    assert "output cut" in output
    assert "\x1b" not in output
    assert len(output) < sandbox.limits.printed_bytes + 200
    assert output.splitlines()[-1].startswith("Timeout")


def test_a_script_that_prints_forever_meets_the_clock():
    code = "import signal\nsignal.setitimer(signal.ITIMER_PROF, 0)\nwhile True: print('x' * 10**6)"
    output = Sandbox(Limits(wall_seconds=0.2)).script(code, {})
    assert output.endswith("Timeout: the program did not finish in time.")


def test_copies_share_the_sandbox():
    assert copy.deepcopy([shared()])[0] is shared()


def test_a_limit_must_be_positive():
    with pytest.raises(InputError, match="cpu_seconds"):
        Limits(cpu_seconds=0)


def test_text_programs_load_numpy_in_neither_process():
    code = """import sys
from abduce.sandbox import shared
[inside] = shared().run("import sys\\ndef transform(x): return x in sys.modules", ["numpy"])
print(inside.value, "numpy" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT) == b"False False\n"


def test_without_fork_only_trusted_programs_run(monkeypatch):
    monkeypatch.delattr(os, "fork")
    sandbox = Sandbox()
    sandbox.warm()
    program = "def transform(x): return 1 / x"
    assert sandbox.run(program, [2], trusted=True) == [Outcome(0.5)]
    assert sandbox.map(program, [2, 0], trusted=True).values == [0.5, None]
    with pytest.raises(InputError, match="WSL"):
        sandbox.run(program, [2])


@needs_public_data
def test_recorded_programs_get_their_recorded_verdicts():
    sandbox = Sandbox()
    passed = []
    for record, train, test in recorded_programs():
        program = record["program"]
        if "stats.mode(" in program:
            # Two rely on the default that keepdims had before SciPy 1.11.
            program += (
                "\nimport functools\nstats.mode = functools.partial(stats.mode, keepdims=True)"
            )
        verdicts = [
            sandbox.run(program, [given for given, _ in pairs], as_array=True)
            == [Outcome(wanted) for _, wanted in pairs]
            for pairs in (train, test)
        ]
        assert verdicts == [record["recorded_all_train"], record["recorded_all_test"]], record[
            "task"
        ]
        passed.append(verdicts)
    assert (len(passed), *map(sum, zip(*passed, strict=True))) == (94, 29, 30)


def test_a_program_that_keeps_looping_is_given_up(sandbox):
    program = "def transform(x):\n    while x >= 2: pass\n    return x"
    outcomes = sandbox.run(program, [*range(5000)])
    values, errors = sandbox.map(program, [*range(5000)])
    assert [outcome.value for outcome in outcomes[:2]] == values[:2] == [0, 1]
    for said in ([*errors.values()], [outcome.error for outcome in outcomes[2:]]):
        assert all(error.startswith("Timeout") for error in said)  # of CPU or, under load, of wall
        assert ["given up" in error for error in said] == [False] * 10 + [True] * 4988
