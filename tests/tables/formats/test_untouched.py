"""In every format and for every type, a cell that is not filled comes out as it went in."""

import csv
import io
import json
import re
import zipfile
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from abduce.tables.formats import open_frame, open_table
from abduce.tables.table import CLEAR, Target

ROWS = 3
quick = settings(suppress_health_check=list(HealthCheck), max_examples=12)
TEXT = st.text(max_size=6)
WHOLE = st.integers(-(2**63) + 1, 2**63 - 1)
ANSWER = st.sampled_from(["", "", CLEAR, "x", 'a,"b"\n é'])


def column_of(cells):
    return st.lists(cells, min_size=ROWS, max_size=ROWS)


ANSWERS = st.tuples(column_of(ANSWER), column_of(ANSWER))
OLD = ["old", None, "kept"]
ARROW_TYPES = {
    pa.bool_(): st.booleans(),
    pa.int8(): st.integers(-128, 127),
    pa.int64(): WHOLE,
    pa.uint64(): st.integers(0, 2**64 - 1),
    pa.float16(): st.floats(width=16),
    pa.float32(): st.floats(width=32),
    pa.float64(): st.floats(),
    pa.decimal128(38, 9): st.decimals(-(10**18), 10**18, places=9),
    pa.string(): TEXT,
    pa.large_binary(): st.binary(max_size=4),
    pa.binary(2): st.binary(min_size=2, max_size=2),
    pa.date32(): st.integers(-(2**31), 2**31 - 1),
    pa.time64("ns"): st.integers(0, 86_400 * 10**9 - 1),
    pa.timestamp("ms"): WHOLE,
    pa.timestamp("ns", "Asia/Kolkata"): WHOLE,
    pa.timestamp("us", "No/Such_Zone"): WHOLE,
    pa.duration("ns"): WHOLE,
    pa.dictionary(pa.int8(), pa.string()): TEXT,
    pa.list_(pa.float64()): st.lists(st.floats(), max_size=2),
    pa.map_(pa.int8(), pa.binary()): st.lists(
        st.tuples(st.integers(0, 9), st.binary()), max_size=2
    ),
    pa.struct({"a": pa.int64(), "b": pa.string()}): st.fixed_dictionaries({"a": WHOLE, "b": TEXT}),
    pa.null(): st.none(),
}
ARRAYS = st.tuples(*(column_of(st.none() | cells) for cells in ARROW_TYPES.values())).map(
    lambda columns: [*map(pa.array, columns, ARROW_TYPES)]
)


def fill(table, answers, path=None):
    """Reads every cell, as fill may. Then sets the column "old", and adds "new"."""
    targets = [Target("old", table.find("old"), "text"), Target("new", len(table.names), "text")]
    changes, start = [], 0
    for batch in table.batches(range(len(table.names))):
        for place in range(len(table.names)):
            assert batch.texts(place) == batch.texts(place, range(len(batch.numbers)))
        rows = slice(start, start := start + len(batch.numbers))
        cells = [
            [answer and table.cell(answer, target) for answer in own[rows]]
            for own, target in zip(answers, targets, strict=True)
        ]
        changes.append((batch, cells))
    table.save(changes, targets, path)


def fill_file(name, answers):
    fill(open_table(Path(name), ["old"]), answers, out := Path(name).with_stem("out"))
    return out


def expected(answers):
    old = [was if new == "" else new for was, new in zip(OLD, answers[0], strict=True)]
    return old, [new or None for new in answers[1]]


def stored_chunks(path):
    """The schema and the bytes of each column chunk but those that are filled."""
    content, file = Path(path).read_bytes(), pq.ParquetFile(path)
    found = {}
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        for chunk, leaf in zip(
            map(group.column, range(group.num_columns)), file.schema, strict=True
        ):
            start = chunk.dictionary_page_offset or chunk.data_page_offset
            found.setdefault(leaf.path, [str(leaf)]).append(
                content[start : start + chunk.total_compressed_size]
            )
    return {name: chunks for name, chunks in found.items() if name not in ("old", "new")}


@quick
@given(
    ARRAYS,
    ANSWERS,
    st.integers(0, len(ARROW_TYPES)),
    st.fixed_dictionaries(
        dict.fromkeys(
            ["use_deprecated_int96_timestamps", "store_schema", "write_page_index"], st.booleans()
        )
        | {"row_group_size": st.integers(1, ROWS), "compression": st.sampled_from(["none", "zstd"])}
    ),
)
def test_parquet(arrays, answers, place, options):
    table = pa.table({f"c{at}": array for at, array in enumerate(arrays)}, metadata={"by": "me"})
    pq.write_table(table.add_column(place, "old", [OLD]), "in.parquet", **options)
    out = fill_file("in.parquet", answers)
    assert stored_chunks(out) == stored_chunks("in.parquet")
    before, after = pq.read_table("in.parquet"), pq.read_table(out)
    assert after.drop_columns("new").schema.equals(before.schema, check_metadata=True)
    assert (after["old"].to_pylist(), after["new"].to_pylist()) == expected(answers)


def test_parquet_from_other_writers():
    connection = duckdb.connect()
    connection.sql(
        "select interval 14 months i, uuid() u, 'b'::enum('a', 'b') e, 1.5::decimal(4, 1) d, "
        "'infinity'::date f, timetz '10:00:00+02' t, map {1: [2]} m, old "
        f"from unnest({json.dumps(OLD).replace(chr(34), chr(39))}) v(old)"
    ).to_parquet("in.parquet")
    out = fill_file("in.parquet", (["", "x", ""], ["y"] * ROWS))
    query = "select columns(*)::text, typeof(columns(*)) from (select columns('^.$') from '{}')"
    before, after = (connection.sql(query.format(name)) for name in ("in.parquet", out))
    assert after.fetchall() == before.fetchall()
    assert connection.sql(f"select old from '{out}' where new = 'y'").fetchall()[1] == ("x",)


JSON_VALUES = st.recursive(
    (st.none() | st.booleans() | st.integers() | st.floats() | TEXT).map(json.dumps)
    | st.sampled_from(["1.10", "-0.0", "1E400", "0.12345678901234567890123", '"\\ud800"']),
    lambda inner: inner.map("[ {} ]".format) | inner.map('{{"old":{}}}'.format),
    max_leaves=2,
)


@quick
@given(column_of(st.tuples(JSON_VALUES, JSON_VALUES)), ANSWERS)
def test_json_lines(rows, answers):
    def lines(olds, news):
        return "".join(
            f'{{"a": {a} , "old": {json.dumps(old, ensure_ascii=False)}, "b":{b}'
            + f', "new": {json.dumps(new, ensure_ascii=False)}' * bool(new)
            + "}\r\n"
            for (a, b), old, new in zip(rows, olds, news, strict=True)
        ).encode()

    Path("in.jsonl").write_bytes(lines(OLD, [None] * ROWS))
    assert fill_file("in.jsonl", answers).read_bytes() == lines(*expected(answers))


@quick
@given(
    column_of(st.tuples(TEXT, TEXT)),
    ANSWERS,
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_delimited(rows, answers, separator, encoding):
    def content(*columns):
        table = [("a", "b"), *rows]
        out = csv.writer(text := io.StringIO(), delimiter=separator)
        out.writerows([a, old, b, *new] for (a, b), old, *new in zip(table, *columns, strict=True))
        return text.getvalue()

    old, new = expected(answers)
    Path("in.csv").write_bytes(content(["old", *OLD]).encode(encoding))
    made = fill_file("in.csv", answers).read_bytes().decode(encoding)
    wanted = content(["old", *old], ["new", *new])
    assert [*csv.reader(io.StringIO(made, newline=""), delimiter=separator)] == [
        *csv.reader(io.StringIO(wanted, newline=""), delimiter=separator)
    ]


SHEET_VALUES = (
    st.sampled_from([None, True, "=1+1", "#N/A", "a_x000D_\nb", " é<&> "])
    | st.integers(-(10**17), 10**17)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.datetimes()
    | st.times()
    | st.timedeltas().map(lambda length: length / 10**4)
)


@quick
@given(column_of(st.tuples(SHEET_VALUES, SHEET_VALUES)), ANSWERS)
def test_workbook(rows, answers):
    def others(name):
        with zipfile.ZipFile(name) as archive:
            parts = {part: archive.read(part) for part in archive.namelist()}
        sheet = parts.pop("xl/worksheets/sheet1.xml")
        return parts | {
            "xl/workbook.xml": re.findall(rb'<c r="[AC]\d"[^>]*?(?:/>|>.*?</c>)', sheet, re.S)
        }

    (book := openpyxl.Workbook()).active.append(["a", "old", "b", "id"])
    for (a, b), old in zip(rows, OLD, strict=True):
        book.active.append([a, old, b, 1])
    book.save("in.xlsx")
    out = fill_file("in.xlsx", answers)
    assert others(out) == others("in.xlsx")
    _, old, _, _, new = openpyxl.load_workbook(out).active.iter_cols(min_row=2, values_only=True)
    assert (list(old), list(new)) == expected(answers)


PANDAS_TYPES = {
    "float32": st.floats(width=32),
    "float64": st.floats(),
    "Int64": WHOLE | st.none(),
    "complex128": st.complex_numbers(),
    "category": TEXT,
    "datetime64[ns]": WHOLE,
    "timedelta64[ns]": WHOLE,
    "Sparse[float]": st.floats(),
    "object": st.sampled_from([{(1, 2): 3}, [b"\xff"], {1}, pd.NA, pd.NaT, pd.Period("2020"), 1j]),
}


@quick
@given(st.tuples(*map(column_of, PANDAS_TYPES.values())), ANSWERS)
def test_pandas(columns, answers):
    frame = pd.DataFrame(
        {t: pd.Series(c, dtype=t) for t, c in zip(PANDAS_TYPES, columns, strict=True)}
    )
    fill(table := open_frame(frame.assign(old=OLD)), answers)
    pd.testing.assert_frame_equal(table.copy[frame.columns], frame, check_exact=True)
    made = table.copy[["old", "new"]].astype(object)
    assert tuple(made.where(made.notna(), None).to_dict("list").values()) == expected(answers)


@quick
@given(ARRAYS, ANSWERS)
def test_arrow(arrays, answers):
    frame = pa.table({f"c{at}": array for at, array in enumerate(arrays)} | {"old": OLD})
    fill(table := open_frame(frame), answers)
    for name in frame.column_names[:-1]:  # by their bytes, since NaN equals nothing
        assert (
            table.copy.select([name])
            .to_batches()[0]
            .serialize()
            .equals(frame.select([name]).to_batches()[0].serialize())
        )
    assert (table.copy["old"].to_pylist(), table.copy["new"].to_pylist()) == expected(answers)


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(["old", "kept", "x"])])
def test_polars(kind):
    others = {
        "enum": pl.Series([*"aba"], dtype=pl.Enum([*"ab"])),
        "huge": pl.Series([2**100, 0, None], dtype=pl.Int128),
        "nested": pl.Series([[2**100], [], None], dtype=pl.List(pl.Int128)),
        "nan": [float("nan"), None, -0.0],
        "nothing": [None] * ROWS,
        "nanoseconds": pl.Series([1, 2, None]).cast(pl.Datetime("ns", "Europe/Paris")),
    }
    objects = pl.Series([{1}, 1j, None], dtype=pl.Object)
    frame = pl.DataFrame(others | {"objects": objects, "old": pl.Series(OLD, dtype=kind)})
    fill(table := open_frame(frame), answers := ([CLEAR, "x", ""], ["", "y", ""]))
    assert table.copy.schema == frame.schema | {"new": pl.String}
    assert table.copy[[*others]].equals(frame[[*others]])
    assert table.copy["objects"].to_list() == objects.to_list()
    assert (table.copy["old"].to_list(), table.copy["new"].to_list()) == expected(answers)


def test_duckdb():
    relation = duckdb.connect().sql(
        f"""select {2**127 - 1}::hugeint "a ""b"".c", uuid '{"1" * 32}' u, 'b'::enum('a', 'b') e,
        '101'::bit b, timetz '10:00:00+02' t, interval 14 months i, '[1]'::json j, 'nan'::double n,
        'infinity'::date d, map {{1: [2]}} m, unnest(['old', null, 'kept']) as old"""
    )
    fill(table := open_frame(relation), answers := (["", "x", ""], ["", "y", ""]))
    others = "columns(* exclude (old, new))::text"
    before = relation.project("*, 1 as new")
    assert table.copy.types[:-1] == relation.types
    assert table.copy.project(others).fetchall() == before.project(others).fetchall()
    assert table.copy.project("old, new").fetchall() == [*zip(*expected(answers), strict=True)]
    assert len(table.copy.set_alias("copy").cross(relation.set_alias("first"))) == ROWS * ROWS
