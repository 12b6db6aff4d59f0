from pathlib import Path

import pytest

import abduce
from abduce.errors import InputError
from tests.tables.samples import write_rule


def applied(text, rule):
    Path("in.jsonl").write_bytes(text.encode())
    abduce.apply(rule, "in.jsonl", "new", out="out.jsonl")
    return Path("out.jsonl").read_bytes().decode()


def test_other_values_keep_their_spelling():
    before = (
        '{"n": 1.10, "in": {"new": null}, "new": null, "name": "\\u00e9"}\r\n\n'
        '{"name":"a\\"","id":123456789012345678901234567890}\n'
        '{"name": "b", "new": 0}\n{"name": null}'
    )
    after = (
        '{"n": 1.10, "in": {"new": null}, "new": "É", "name": "\\u00e9"}\r\n\n'
        '{"name":"a\\"","id":123456789012345678901234567890,"new":"A\\""}\n'
        '{"name": "b", "new": 0}\n{"name": null}'
    )
    assert applied(before, write_rule("text.upper()")) == after


def test_numbers_stay_numbers():
    rule = write_rule("text + '5'", cell_type="number")
    assert applied('{"name": 1.2}\n', rule) == '{"name": 1.2, "new": 1.25}\n'


@pytest.mark.parametrize("line", ["[1]", '{"name": ', "[" * 100_000])
def test_a_bad_line_is_named(line):
    with pytest.raises(InputError, match=r"line 2 of in\.jsonl"):
        applied(f'{{"name": "a"}}\n{line}\n', write_rule("text"))


@pytest.mark.parametrize(
    "number", ["98765432109876.543", "0.7000000000000001", "1.2345678901234567890123"]
)
def test_a_number_reaches_the_rule_with_every_digit(number):
    made = applied(f'{{"name": {number}}}', write_rule("text", cell_type="number"))
    assert made == f'{{"name": {number}, "new": {number}}}'
