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
