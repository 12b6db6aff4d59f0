from datetime import date
from decimal import Decimal

import duckdb
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import abduce
from abduce.errors import InputError, NoRuleError
from tests.tables.samples import INITIALS, PEOPLE, write_rule


def test_a_dataframe_is_copied_and_its_result_is_a_function():
    frame = pd.DataFrame(PEOPLE[1:], columns=PEOPLE[0], index=[*"aabcd"]).replace("", np.nan)
    before = frame.copy()
    result = abduce.fill(frame, column="initials")
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(result.table, frame.assign(initials=INITIALS))
    assert result("Alan Turing") == result({"Name": "Alan Turing"}) == "AT"
    assert result("Mary Ann de la Cruz") is result(np.nan) is result(pd.NA) is None
    assert result("Mary Ann de la Cruz", guess=True).startswith("M")
    later = abduce.apply(result, pd.DataFrame({"name": ["Paul Erdős", None]}), "initials")
    assert later.table["initials"].fillna("-").tolist() == ["PE", "-"]


@pytest.mark.parametrize("dtype", ["float64", "Int16", "object", "category"])
def test_the_column_keeps_its_dtype(dtype):
    days = pd.to_datetime(["2021-03-04", "1999-12-25", "2010-07-19", "2024-02-09", None])
    years = pd.Series([2021, 1999, 2010, None, None], dtype=dtype)
    result = abduce.fill(pd.DataFrame({"day": days, "year": years}), column="year")
    made = result.table["year"]
    assert (str(made.dtype), made[3], pd.isna(made[4])) == (dtype, 2024, True)
    assert (result.filled, result.doubtful, result(pd.Timestamp("1987-06-05"))) == (1, 0, 1987)


def test_a_fraction_is_not_squeezed_into_a_column_of_integers():
    frame = pd.DataFrame({"name": [2, 3, 4], "half": pd.array([1, None, None], "Int64")})
    result = abduce.apply(write_rule("int(text) / 2"), frame, "half")
    assert result.table["half"].tolist() == [1, pd.NA, 2]
    assert result.doubts[0].rows == [1]


def test_no_rule_is_an_error():
    with pytest.raises(NoRuleError):
        abduce.fill(pd.DataFrame({"a": ["x", "y", "z"], "b": ["quartz", "fjord", None]}), "b")


def test_two_spellings_of_one_number_do_not_disagree():
    days = ["2024-11-03", "2023-12-05", "2022-10-09", "2021-03-04"]
    result = abduce.fill(pd.DataFrame({"day": days, "month": [11, 12, 10, None]}), "month")
    assert result.table["month"][3] == 3


def test_a_column_of_days_gets_days():
    frame = pd.DataFrame({"name": ["2024-02-29", "2023-01-05"], "day": [date(2024, 2, 29), None]})
    result = abduce.apply(write_rule("text", cell_type="date"), frame, "day")
    assert min(result.table["day"]) == date(2023, 1, 5)


@pytest.mark.parametrize("own", [1.0, Decimal(1), np.int64(1)])
def test_a_number_gets_the_kind_of_its_neighbours_and_loses_no_digit(own):
    numbers = pd.Series([own, None, None], dtype=float if type(own) is float else object)
    frame = pd.DataFrame({"name": ["1", "2", str(2**53 + 1)], "n": numbers})
    made = abduce.apply(write_rule("text", cell_type="number"), frame, "n").table["n"].dropna()
    assert made.tolist() == ([1, 2] if made.dtype == float else [1, 2, 2**53 + 1])
    assert isinstance(made[1], Decimal) == isinstance(own, Decimal)


@pytest.mark.parametrize(
    "made", [pl.DataFrame, pl.LazyFrame, pa.table, lambda data: duckdb.from_arrow(pa.table(data))]
)
def test_a_frame_of_any_library_comes_back_as_itself(made):
    days = [date(2021, 3, 4), date(1999, 12, 25), date(2010, 7, 19), date(2024, 2, 9), None]
    frame = made({"day": days, "year": [2021, 1999, 2010, None, None]})
    result = abduce.fill(frame, "year")
    assert type(result.table) is type(frame)
    filled = nw.from_native(result.table).lazy().collect()
    assert filled.schema == {"day": nw.Date, "year": nw.Int64}
    assert filled["year"].to_list() == [2021, 1999, 2010, 2024, None]


def test_what_is_no_table_is_named():
    with pytest.raises(InputError, match="not a list"):
        abduce.fill([1, 2], "a")


def test_several_columns_and_typed_examples_from_python():
    frame = pl.DataFrame({"code": ["AB-12", "CDE-7", "F-340", "GH-56"]})
    examples = {"AB-12": ("AB", 12), "CDE-7": ("CDE", 7), "F-340": ("F", 340)}
    result = abduce.fill(frame, ["letters", "number"], examples=examples)
    assert result.table.row(3) == ("GH-56", "GH", 56)
    assert result["number"]("X-9") == 9
    assert abduce.apply(result, frame).table.equals(result.table)


@pytest.mark.parametrize("made", [lambda frame: frame, pa.table])
def test_local_times_get_the_offset_of_their_own_season(made):
    times = ["2023-01-09 08:20", "2023-02-17 15:45", "2023-12-28 11:05", "2023-08-03 09:30"]
    zoned = (clocks := pd.Series(pd.to_datetime(times))).dt.tz_localize("America/Chicago")
    result = abduce.fill(made(pd.DataFrame({"clock": clocks, "at": zoned[:3]})), "at", guess=True)
    assert pa.table(result.table)["at"].to_pylist() == zoned.tolist()


def test_a_notebook_shows_rule_rows_and_doubts_as_text():
    frame = pd.DataFrame({"name": ["<b>1", "<script>"]})
    html = abduce.apply(write_rule("text[:3] * int(text[3:])"), frame, "<i>")._repr_html_()
    assert "<table>" in html and "the rule fails" in html
    assert all(f"&lt;{tag}&gt;" in html and f"<{tag}>" not in html for tag in ("i", "script"))
    assert "&lt;b&gt;1" in html


@pytest.mark.parametrize("made", [pl.DataFrame, pa.table])
def test_rows_that_repeat_are_counted_and_named_as_if_each_were_answered(made, monkeypatch):
    monkeypatch.setattr("abduce.tables.formats.arrow_frame.CONDENSED_ROWS", 50)
    cells = [("1", None), ("x", None), (None, None), ("2", "4"), ("2", "5"), ("2", None)] * 20
    data = dict(zip(("name", "new"), map(list, zip(*cells, strict=True)), strict=True))
    rule = write_rule("int(text) * 2")
    result, plain = (abduce.apply(rule, frame, "new") for frame in (made(data), pd.DataFrame(data)))
    assert result.summary() == plain.summary()
    assert pa.table(result.table)["new"].to_pylist() == ["2", None, None, "4", "5", "4"] * 20


@pytest.mark.parametrize("made", [pd.DataFrame, pl.DataFrame])
def test_cleaning_may_empty_a_cell_of_whole_numbers(made):
    rule = write_rule("'' if text == '-999' else text")
    result = abduce.apply(rule, made({"name": [7, -999]}), "name", sources="name")
    assert pa.table(result.table)["name"].to_pylist() == [7, None]


def test_a_table_with_no_rows_gets_its_column():
    empty = pl.DataFrame(schema={"name": pl.String})
    empty.write_parquet("in.parquet")
    abduce.apply(write_rule("text"), "in.parquet", "new", out="out.parquet")
    for table in (pl.read_parquet("out.parquet"), abduce.apply("rule.py", empty, "new").table):
        assert table.schema == {"name": pl.String, "new": pl.String}


@pytest.mark.parametrize(
    ("value", "text"),
    [(Decimal("sNaN"), None), (Decimal("1E+999999999"), "1E+"), (10**5000, "100")],
    ids=["signalling", "exponent", "long"],
)
def test_an_extreme_number_is_a_cell_like_any_other(value, text):
    names, held = (pd.Series(cells, dtype=object) for cells in (["a", value], ["kept", value]))
    frame, rule = pd.DataFrame({"name": names, "held": held}), write_rule("text[:3]")
    assert pa.array(abduce.apply(rule, frame, "new").table["new"]).to_pylist() == ["a", text]
    assert abduce.apply(rule, frame, "held").table["held"][1] is value
