import runpy
from pathlib import Path

import pytest

from abduce.errors import InputError
from abduce.search import guard
from abduce.search.confidence import Confidence, Rival
from abduce.tables.rule import TableRule

SAMPLE = Path(__file__).with_name("sample_rule_v1.py")


def test_a_version_1_file_keeps_its_columns_and_its_doubt():
    rule = TableRule.read_all(SAMPLE)[""]
    sure, doubts = rule.answers(["Ada Lovelace", "Mary Ann Cruz", "bell hooks", " "])
    assert (rule.columns, sure) == (("name",), ["AL", "", "", ""])
    assert [doubt.reason for doubt in doubts.values()] == [guard.RIVALS, guard.UNLIKE, guard.FAILS]
    assert (doubts[1].answer, doubts[1].details) == ("MC", ["MA"])


def test_a_file_is_plain_python_whatever_its_columns_are_called():
    rule = TableRule("def transform(text):\n    return text\n", ("a'\"\n# é",), "number")
    Path("rule.py").write_text(rule.file(), encoding="utf-8")
    assert runpy.run_path("rule.py")["transform"]("x") == "x"
    read = TableRule.read_all(Path("rule.py"))[""]
    assert (read.columns, read.type, read.trusted) == (rule.columns, "number", False)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 4', "newer abduce"),
        ('("name",)', "(3,)", "damaged"),
        ('("name",)', "open('made', 'w')", "not a rule"),
        ("def transform", "def", "not a rule"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(old, new, message):
    Path("rule.py").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        TableRule.read_all(Path("rule.py"))[""]
    assert not Path("made").exists()


def test_a_rule_that_changes_its_row_does_not_mislead_its_rivals():
    best = "def transform(row):\n    return row.pop()"
    rival = Rival("def transform(row):\n    return row[-1]")
    rule = TableRule(best, ("a", "b"), confidence=Confidence((rival,)))
    assert rule.answers([("x", "y")]) == (["y"], {})


def test_a_version_2_file_keeps_its_rivals_checks_and_typed_inputs():
    rule = TableRule.read_all(SAMPLE.with_name("sample_rule_v2.py"))[""]
    names = ["Bo Li", "Ida de Vos", "NA", "Al B Wu", "Cher"]
    sure, doubts = rule.answers([*((name, "") for name in names), ("Ed Poe", "Jr.")])
    assert sure == ["Li", "de Vos", "", "", "", ""]
    assert {at: d.cause for at, d in doubts.items()} == {3: "rival 0", 4: "rival 0", 5: "check 0"}
