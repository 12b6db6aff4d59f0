import pytest

from abduce.sandbox import Outcome, entry_point

RIGHT = "return 'right'"


@pytest.mark.parametrize(
    ("program", "name"),
    [
        (f"def transform(x): {RIGHT}\ndef check(x): return [transform(x)]", "transform"),
        ("transform = lambda x: 'right'\ndef other(x): pass", "transform"),
        (f"def go(x): return [aid(y) for y in [x]][0]\ndef aid(x): {RIGHT}", "go"),
        (f"def go(x): return a(x, 1)\ndef a(x, y): return b(x)\ndef b(x): {RIGHT}", "go"),
        (f"def go(x, fill=0): return aid(x)\ndef aid(x): {RIGHT}", "go"),
        (f"def solver(x): {RIGHT}\ndef show(x): pass\ndef main(): solver(1)", "solver"),
        (f"def draft(x): pass\ndef final(x): {RIGHT}\ndef pair(x, y): pass", "final"),
        ("def go(x): return go(x - 1) if x else 'right'\nclass Later: pass", "go"),
    ],
)
def test_the_most_plausible_function_is_called(sandbox, program, name):
    assert entry_point(program) == name
    assert sandbox.run(program, [1]) == [Outcome("right")]


@pytest.mark.parametrize("program", ["", "def broken(", "def main(): pass", "\0", "(" * 10_000])
def test_a_program_may_have_no_entry_point(program):
    assert entry_point(program) is None


def test_an_error_names_the_programs_innermost_line(sandbox):
    program = (
        "import json\r\ndef aid(x):\r\n    return json.loads(x)\r\ntransform = lambda x: aid(x)"
    )
    [outcome] = sandbox.run(program, ["?"])
    assert outcome.error.startswith("JSONDecodeError: Expecting value")
    assert outcome.error.endswith("\nline 3: return json.loads(x)")
