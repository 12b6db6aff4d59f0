from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abduce.errors import InputError
from abduce.eval import Problem
from abduce.eval.sygus import parse_sygus

VERSION_1 = """; a comment with a " and a (
(set-logic SLIA)
(synth-fun f ((name String)) String ((Start String (name " " (str.++ Start Start)))))
(declare-var name String)
(constraint (= (f "a;b (c)") "say ""hi"" C:\\new"))
(constraint (= "\\u{e9}\\u0041" (f "")))
(constraint (= (f "") "éA"))
(check-synth)
"""
VERSION_2 = """(set-logic SLIA)
(synth-fun cut ((text String) (n Int)) Int ((Start Int)) ((Start Int (n (- 1)))))
(constraint (= (cut "ab" 1) (- 2)))
(constraint (= (cut "cd" -3) #x1F))
(check-synth)
"""


def pairs(text):
    return [(example["input"], example["output"]) for example in parse_sygus(text)["train"]]


def test_both_versions_are_read_with_their_literals_and_without_repeats():
    assert pairs(VERSION_1) == [("a;b (c)", 'say "hi" C:\\new'), ("", "éA")]
    assert pairs(VERSION_2) == [(["ab", 1], -2), (["cd", -3], 31)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(synth-fun f)\n\n(constraint (>= (f x) x))", "line 3: only examples"),
        ("(synth-fun f)\n(constraint (= (f x) 1))", "line 2: only examples"),
        ('(synth-fun f)\n(constraint (= (f "a) 1))', 'line 2: a " is never closed'),
        ("(synth-fun f)\n(constraint\n(= (f 1) 1)", r"line 2: a \( is never closed"),
        ("(synth-fun f))", "outside any command"),
        ("(check-synth)", "has 0"),
        ("(" * 1_000_000, "nested more than"),
        (f"(synth-fun f)(constraint (= (f {'9' * 9999}) 1))", "only examples"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        parse_sygus(text)


@given(st.lists(st.tuples(st.text(), st.text()), min_size=1, unique=True))
def test_any_strings_survive_quoting(examples):
    def quoted(text):
        return '"' + text.replace("\\", "\\u{5c}").replace('"', '""') + '"'

    constraints = [f"(constraint (= (f {quoted(a)}) {quoted(b)}))" for a, b in examples]
    assert pairs("\n".join(["(synth-fun f)", *constraints])) == examples


PIECES = st.sampled_from([*'()";|\\\n -', "", "(f", "(=", "constraint", "\\u{2FFFF}", "#b", "true"])


@settings(max_examples=300)
@given(st.sampled_from([VERSION_1, VERSION_2]), st.lists(st.tuples(st.integers(0, 300), PIECES)))
def test_a_mangled_file_gives_a_task_or_one_clear_error(text, edits):
    for at, piece in edits[:4]:
        text = text[:at] + piece + text[at + 1 :]
    with suppress(InputError):
        assert Problem.parse(parse_sygus(text), id="fuzzed").task.train
