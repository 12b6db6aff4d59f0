import pandas as pd
import pytest

import abduce
from abduce.errors import NoRuleError

NAMES = ["Vera Rubin", "Lise Meitner", "Max Planck", "Ada Lovelace", "Niels Bohr", "Enrico Fermi"]
SURNAMES = [name.split()[1] for name in NAMES]


def fill(*typed):
    return abduce.fill(pd.DataFrame({"name": pd.Series(NAMES), "last": pd.Series(typed)}), "last")


@pytest.mark.parametrize(("at", "slip"), [(0, "Rubi"), (1, "Meiner")])
def test_a_slip_is_named_even_if_a_contorted_rule_would_fit_it(at, slip):
    result = fill(*SURNAMES[:at], slip, *SURNAMES[at + 1 : 4])
    assert [item.row for item in result.contradictions] == [at]
    assert result.table["last"].tolist()[4:] == SURNAMES[4:]


def test_a_slip_among_three_examples_spoils_no_other_row():
    try:
        result = fill("Rubi", *SURNAMES[1:3])
    except NoRuleError as error:
        assert "Row 0" in str(error)
    else:
        assert set(result.table["last"][3:].dropna()) <= set(SURNAMES)


def test_a_space_after_an_example_is_no_part_of_the_rule():
    result = fill("Rubin ", *SURNAMES[1:3])
    assert (result.table["last"].tolist(), result.contradictions) == (["Rubin ", *SURNAMES[1:]], [])


def test_marks_for_a_missing_answer_are_named_as_the_cause():
    with pytest.raises(NoRuleError, match="'NA' count as examples"):
        fill(*SURNAMES[:3], "NA", "NA", "NA")


def test_a_typed_blank_teaches_that_rows_like_it_are_empty():
    lines = ["a [12]", "b [7]", "c [305]", "none", "nil here", "d [9]"]
    frame = pd.DataFrame({"line": lines, "id": ["12", "7", "305", "<blank>", None, None]})
    result = abduce.fill(frame, "id")
    assert result.table["id"].fillna("").tolist() == ["12", "7", "305", "", "", "9"]
    assert (result.doubtful, result.contradictions) == (0, [])


def test_the_best_question_comes_first_though_a_larger_group_is_in_doubt():
    cells = ["a-b", "cd-e", "f-gh", "l-m-n", "o-p-q", "i j-k", "r s-t-u"]
    frame = pd.DataFrame({"x": pd.Series(cells), "y": pd.Series(["a", "cd", "f"])})
    assert abduce.fill(frame, "y").doubts[0].rows[0] == 6


def test_an_exported_rule_notices_that_next_months_dates_are_in_the_other_order():
    days = ["06/17/2023", "11/04/2023", "01/29/2023", "02/03/2023"]
    frame = pd.DataFrame({"day": days, "month": ["June", "November", "January", None]})
    abduce.fill(frame, "month").export("rule.py")
    alike, drifted = (
        abduce.apply("rule.py", pd.DataFrame({"day": ["05/09/2023", other]}), "month")
        for other in ("09/21/2023", "21/09/2023")
    )
    assert (alike.table["month"].tolist(), alike.notes) == (["May", "September"], [])
    assert (drifted.filled, "other order" in drifted.notes[0]) == (0, True)
