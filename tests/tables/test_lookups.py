from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import abduce
from abduce.errors import InputError, NoRuleError
from tests.tables.samples import last_column, write_csv

LANDS = [
    ["iso", "capital", "land", "rate"],
    ["PE", "Lima", "Peru", "3"],
    ["EG", "Cairo", "Egypt", "7"],
    ["NO", "Oslo", "Norway", "11"],
    ["BA", "Sarajevo", "Bosnia and Herzegovina", "2"],
    ["CD", "Kinshasa", "Congo", "5"],
    ["CD", "Brazzaville", "Congo", "6"],
]
TYPED = [["PE", "Peru"], ["EG", "Egypt"], ["NO", "Norway"]]


def filled(rows, header=("code", "out"), **options):
    write_csv([header, *rows])
    options.setdefault("lookup", write_csv(LANDS, "lands.csv"))
    return abduce.fill("in.csv", "out", out="out.csv", **options)


def test_the_key_and_column_are_found_and_a_missing_or_repeated_key_is_doubtful():
    result = filled([*TYPED, ["BA", ""], ["XX", ""], ["CD", ""], ["", ""], ["ZZ", "Z"]], guess=True)
    assert last_column()[3:] == ["Bosnia and Herzegovina", "", "", "", "Z"]
    assert not result.contradictions
    assert {group.rows[0]: group.reason for group in result.doubts} == {
        6: "the key is not in the look-up table",
        7: "the key is in the look-up table more than once",
    }


def test_the_rule_is_applied_with_another_second_table_and_never_without_one():
    (result := filled([*TYPED, ["BA", ""]])).export("rule.py")
    newer = pd.DataFrame({"Land": ["Mali"], "ISO": ["ML"]})
    table = pl.DataFrame({"where": ["ML"]})
    made = abduce.apply("rule.py", table, "out", sources="where", lookup=newer)
    assert made.table["out"].to_list() == ["Mali"]
    with pytest.raises(InputError, match="--lookup"):
        abduce.apply("rule.py", table, "out", sources="where")
    with pytest.raises(InputError, match="look-up table"):
        result("PE")


def test_two_keys_that_agree_in_the_examples_are_rivals():
    rows = [*([code, code, land] for code, land in TYPED), ["BA", "BA", ""], ["PE", "NO", ""]]
    [group] = filled(rows, ("from", "to", "out")).doubts
    assert (group.rows, sorted(group.answers)) == ([6], ["Norway", "Peru"])
    filled(rows, ("from", "to", "out"), accept={6: "Norway"})
    assert last_column()[-2:] == ["Bosnia and Herzegovina", "Norway"]


def test_keys_match_loosely_only_if_the_examples_need_it():
    assert filled([*TYPED, ["ba", ""]]).doubtful == 1
    assert filled([[code.lower(), land] for code, land in [*TYPED, ["BA", ""]]]).filled == 1


def test_a_rule_may_compute_with_what_it_looks_up():
    rows = [
        ["PE", 4, 12],
        ["EG", 6, 42],
        ["NO", 9, 99],
        ["PE", 13, 39],
        ["BA", 8, ""],
        ["XX", 2, ""],
    ]
    result = filled(rows, ("code", "count", "out"))
    assert last_column()[-2:] == ["16", ""]
    abduce.apply(result, "in.csv", "again", out="out.csv", lookup="lands.csv")
    assert last_column() == ["12", "42", "99", "39", "16", ""]


def test_examples_may_be_given_and_the_second_table_saved_as_people_do():
    Path("rates.csv").write_text("Rates\n\niso;rate\nPE;1,5\nEG;2,25\nNO;0,5\n", "utf-16")
    filled([["PE"], ["NO"]], ["code"], lookup="rates.csv", examples={"PE": "1,5", "EG": "2,25"})
    assert last_column() == ["1,5", "0,5"]


def test_a_second_table_without_the_keys_is_named_and_is_never_overwritten():
    with pytest.raises(NoRuleError, match=r"no column of lands\.csv"):
        filled([["a", "A"], ["b", "B"], ["c", ""]])
    with pytest.raises(InputError, match="is the look-up table"):
        abduce.fill("in.csv", "out", out="lands.csv", lookup="lands.csv")
