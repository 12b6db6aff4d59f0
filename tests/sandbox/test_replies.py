import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abduce.sandbox import Outcome
from abduce.sandbox.limits import ProgramError
from abduce.sandbox.replies import read_batch
from abduce.tasks.value import json_fault

FORGED = [
    b"\xff",
    b"null",
    b"[[],{}]",
    b"[[1,2,3],{}]",
    b'["ab",{}]',
    b"[[NaN],{}]",
    b"[[1e999],{}]",
    b'[["\\uD800"],{}]',
    b'[[1],{"0":"both"}]',
    b'[[null],{"-1":"x"}]',
    b'[[null],{"5":"x"}]',
    b'[[null],{"0":["x"]}]',
    b"[[" + b"9" * 5000 + b"],{}]",
    b"[" * 100_000,
]


@pytest.mark.parametrize("line", FORGED, ids=range(len(FORGED)))
def test_a_malformed_reply_is_the_programs_error(line):
    with pytest.raises(ProgramError, match="Bad result"):
        read_batch(line, 2)


@pytest.mark.parametrize("core", ["1", "[]", '{"a":1}'])
def test_nesting_is_limited_as_in_task_files(core):
    accepted = []
    for depth in range(60, 70):
        with contextlib.suppress(ProgramError):
            accepted += read_batch(f"[[{'[' * depth}{core}{']' * depth}],{{}}]".encode(), 1)[0]
    assert not any(map(json_fault, accepted))
    assert json_fault([accepted[-1]])


@settings(max_examples=200, derandomize=True, database=None)
@given(st.lists(st.sampled_from(["[", "]", "{", "}", ",", ":", "null", '"0"', "1", "[[", "],{}]"])))
def test_any_reply_is_read_or_refused(pieces):
    with contextlib.suppress(ProgramError):
        values, errors = read_batch("".join(pieces).encode(), 2)
        assert set(errors) <= set(range(len(values)))


def test_errors_are_short_and_hold_no_terminal_controls():
    _, errors = read_batch(b'[[null],{"0":"\\u001b[2J' + b"x" * 5000 + b'"}]', 1)
    assert errors[0].startswith("[2Jx")
    assert len(errors[0]) <= 600


def test_garbage_on_the_channel_costs_one_input(sandbox):
    program = """import os
def transform(x):
    for descriptor in range(3, 20) if x else ():
        try: os.write(descriptor, b"garbage\\n")
        except OSError: pass
    return x"""
    garbled, clean = sandbox.run(program, [1, 0])
    assert garbled.error.startswith("Bad result")
    assert clean == Outcome(0)
