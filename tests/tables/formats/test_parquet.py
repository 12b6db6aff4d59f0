from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import abduce
from tests.tables.samples import write_rule


def applied(columns, rule):
    pq.write_table(pa.table(columns), "in.parquet")
    result = abduce.apply(rule, "in.parquet", "new", out="out.parquet")
    return pq.read_table("out.parquet"), result


def test_other_columns_keep_their_values_and_types():
    others = {
        "name": pa.array([0.1, None, 3], pa.float32()),
        "id": pa.array([2**63 - 1, None, 0]),
        "at": pa.array([1, 2, None], pa.timestamp("ns", "Europe/Paris")),
        "tags": pa.array([["a"], [], None]),
    }
    table, _ = applied(others, write_rule("f'<{text}>'"))
    assert table.drop_columns("new").equals(pq.read_table("in.parquet"))
    assert table["new"].to_pylist() == ["<0.1>", None, "<3>"]


@pytest.mark.parametrize(
    ("kind", "example", "good", "made", "bad"),
    [
        (pa.int8(), 1, "12", 12, "300"),
        (pa.int64(), 1, "-4", -4, "1.5"),
        (pa.decimal128(6, 2), Decimal("1.50"), "2.25", Decimal("2.25"), "2.255"),
        (pa.date32(), date(2020, 1, 1), "2024-02-29", date(2024, 2, 29), "2023-02-29"),
    ],
)
def test_the_column_keeps_its_type_and_an_answer_that_does_not_fit_is_doubtful(
    kind, example, good, made, bad
):
    columns = {"name": ["x", good, bad], "new": pa.array([example, None, None], kind)}
    table, result = applied(columns, write_rule("text"))
    assert (table["new"].type, table["new"].to_pylist()) == (kind, [example, made, None])
    assert result.doubts[0].rows == [3]


def test_an_empty_column_takes_the_type_of_the_rule():
    pd.DataFrame({"name": ["a"], "new": pd.array([None], "Int64")}).to_parquet("in.parquet")
    abduce.apply(write_rule("text * 2"), "in.parquet", "new", out="out.parquet")
    assert pd.read_parquet("out.parquet")["new"].tolist() == ["aa"]


def test_a_column_of_categories_has_room_for_new_ones():
    names = [f"n{number}" for number in range(300)]
    own = pa.array(["N0", *[None] * 299], pa.dictionary(pa.int8(), pa.string()))
    pq.write_table(pa.table({"name": names, "new": own}), "in.parquet")
    abduce.apply(write_rule("text.upper()"), "in.parquet", "new", out="out.parquet")
    assert pq.read_table("out.parquet")["new"].to_pylist() == [*map(str.upper, names)]


def test_a_date_of_infinity_in_another_column_is_no_obstacle():
    ends = pa.array([2**31 - 1] * 4, pa.date32())
    table = {"name": ["oslo", "lima", "cairo", "bern"], "new": ["OSLO", "LIMA", "CAIRO", None]}
    pq.write_table(pa.table(table | {"ends": ends}), "in.parquet")
    assert abduce.fill("in.parquet", "new", out="out.parquet").filled == 1


def test_int96_dates_far_from_today_are_read_and_kept():
    days = pa.array([datetime(9999, 12, 31), datetime(1, 1, 1)])
    table = pa.table({"name": days, "new": pa.array([days[0], None])})
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True)
    abduce.apply(write_rule("text", cell_type="date"), "in.parquet", "new", out="out.parquet")
    made = pq.ParquetFile("out.parquet", coerce_int96_timestamp_unit="us")
    assert [leaf.physical_type for leaf in made.schema] == ["INT96"] * 2
    assert made.read().equals(pa.table({"name": days, "new": days}))


def test_a_kept_cell_of_the_filled_column_keeps_its_nanoseconds():
    own = pa.array([1_000_000_001, None], pa.time64("ns"))
    table, _ = applied({"name": ["x", "00:00:02"], "new": own}, write_rule("text"))
    assert table["new"].cast(pa.int64()).to_pylist() == [1_000_000_001, 2_000_000_000]


def test_a_time_with_no_offset_gets_that_of_its_day_unless_the_clocks_change_then():
    own = pa.array([None] * 3, pa.timestamp("us", "Europe/Oslo"))
    times = ["2023-07-01 12:00:00", "2023-03-26 02:30:00", "2023-10-29 02:30:00"]
    table, result = applied({"name": times, "new": own}, write_rule("text", cell_type="date"))
    assert table["new"][0].as_py().isoformat() == "2023-07-01T12:00:00+02:00"
    assert result.doubts[0].rows == [2, 3]
