"""The exported function is the plain one, wherever that is safe."""

import random
import subprocess
import sys

import pytest

from abduce.search.text import synthesize
from abduce.tasks import make_task

PLAIN = {
    r're.findall(r"\d+", text)[0]': [("a 12 b", "12"), ("7x 9", "7"), ("no. 304-1", "304")],
    'date.strftime("%Y-%m-%d")': [("25/03/2021", "2021-03-25"), ("14/11/1999", "1999-11-14")],
    'strptime(text, "%B %d, %Y")': [("March 5, 2021", "05 Mar"), ("July 14, 1999", "14 Jul")],
    'Decimal("0.1"), ROUND_HALF_UP': [("1.26", "1.3"), ("13.04", "13.0"), ("7.25", "7.3")],
    'text[0] + "."': [("Ada Lovelace", "A."), ("Li Wen", "L."), ("Grace", "G.")],
}


def found(examples, test=()):
    source, names = synthesize(make_task(examples, test))[0].program, {}
    exec(source, names)
    return source, names["transform"]


@pytest.mark.parametrize("form", PLAIN)
def test_a_common_rule_is_a_few_ordinary_lines(form):
    source, transform = found(PLAIN[form])
    assert form in source
    assert len([line for line in source.splitlines() if line]) <= 6
    assert [transform(given) for given, _ in PLAIN[form]] == [output for _, output in PLAIN[form]]


def test_a_row_that_the_plain_form_cannot_read_keeps_the_general_one():
    source, transform = found(PLAIN['date.strftime("%Y-%m-%d")'], ["3 May 2020"])
    assert "strptime" not in source and transform("3 May 2020") == "2020-05-03"


def test_on_new_rows_it_is_right_or_fails():
    _, capitals = found([("Ada de Lovelace", "AL"), ("Li Wen Bo", "LWB"), ("von Ohm", "O")])
    assert capitals("Émile Zola") == "ÉZ"
    _, code = found([("abcdef", "abc"), ("pqrstuvw", "pqr"), ("xyzk", "xyz")])
    with pytest.raises((TypeError, ValueError)):
        code("ab")
    _, rounded = found(PLAIN['Decimal("0.1"), ROUND_HALF_UP'])
    for hundredths in random.Random(0).sample(range(10_000), 200):
        tenths = (hundredths + 5) // 10
        assert rounded(f"{hundredths / 100:.2f}") == f"{tenths // 10}.{tenths % 10}"


@pytest.mark.parametrize("made", [lambda name: name, lambda name: [name, "x"]])
def test_an_accent_written_apart_from_its_letter_is_kept_or_refused(made):
    names = ["Ada Lovelace", "Li Wen", "Grace"]
    _, initial = found([(made(name), f"{name[0]}.") for name in names])
    assert initial(made("E\N{COMBINING ACUTE ACCENT}mile")) == "É."
    with pytest.raises(ValueError, match="accent"):
        initial(made("राम"))


@pytest.mark.parametrize("first", ["E\N{COMBINING ACUTE ACCENT}", "\N{ANGSTROM SIGN}", "रा"])
def test_letters_that_were_seen_uncomposed_stay_as_they_are(first):
    _, initial = found([("Ada Lovelace", "A."), ("Li Wen", "L."), ("Grace", "G.")], [f"{first}m"])
    assert initial(f"{first}m") == f"{first}."


def test_text_from_the_examples_stays_text():
    tail = "\\d\" %s '\n"
    examples = [(word, word.upper() + tail) for word in ("ab", "cde", "fghi")]
    assert found(examples)[1]("x") == "X" + tail


def test_a_sentence_gives_arithmetic_in_its_order():
    [rule, *_] = synthesize(make_task([("32", "0"), ("212", "100"), ("50", "10"), ("99", "37")]))
    assert ", then" in rule.sentence and "(s)" not in rule.sentence


def test_it_passes_ruff(tmp_path):
    for number, examples in enumerate(PLAIN.values()):
        (tmp_path / f"rule{number}.py").write_text(found(examples)[0])
    assert not subprocess.call(
        [sys.executable, "-m", "ruff", "check", "--isolated", "-q", tmp_path]
    )
