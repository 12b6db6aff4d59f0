"""Rows that are answered as whole arrays come out exactly as they do one by one."""

import random
from dataclasses import replace
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import abduce
from abduce.errors import InputError
from abduce.tables.formats.row_arrays import Rows
from abduce.tables.rule import TableRule
from abduce.tables.stencils import Stencils
from tests.tables.samples import last_column, read_csv, write_csv, write_rule

FIRST = ["Ada", "Eva", "Grace", "Émile", "Zoë", "al", "Mary Ann", "O'Neil", "Иван", "NA", "", " "]
LAST = ["Lovelace", "Thompson", "Hopper", "Gödel", "McKay", "Li", "Wu", 'B"o,b', "=A(1)", "R2"]
ODD = ["E\u0301mile Borel", "Q\u0301mile Borel", "\U00010400da Li", "A\x1fb Li", "None", "Ed\nPoe"]
NAMES = ["Alan Turing", "Emmy Noether", "Kurt Goedel", "Sofia Kovalevskaya"]
ANSWERS = {
    "initials": lambda first, last: f"{first[0]}.{last[0]}.",
    "listed": lambda first, last: f"{last.upper()}, {first.lower()}",
}


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    for name, value in {
        "formats.delimited.MIN_ARRAY_BYTES": 0,
        "formats.text.BLOCK": 2000,
        "formats.arrow_frame.FRAME_BATCH_ROWS": 300,
        "condensing.MIN_STENCIL_ROWS": 0,
        "stencils.CHUNK_ROWS": 100,
    }.items():
        monkeypatch.setattr(f"abduce.tables.{name}", value)


@pytest.fixture
def stencilled(monkeypatch):
    """For each array that stencils were given, how many of its rows they answered."""
    counts, answers = [], Stencils.answers

    def counting(self, columns):
        counts.append((made := answers(self, columns))[1].sum())
        return made

    monkeypatch.setattr(Stencils, "answers", counting)
    return counts


@pytest.fixture(scope="module")
def rules():
    examples = {name: tuple(make(*name.split()) for make in ANSWERS.values()) for name in NAMES}
    return abduce.fill(pl.DataFrame({"name": NAMES}), [*ANSWERS], examples=examples)


def names(size=700):
    chance = random.Random(0)
    return [f"{chance.choice(FIRST)} {chance.choice(LAST)}" for _ in range(size)] + ODD * 10


def both_ways(rule, table, *column, **options):
    """The result and the copy. A file of doubts needs whole rows, so those go one by one."""
    made = []
    for doubts in (None, "doubts.csv"):
        result = abduce.apply(rule, table, *column, doubts=doubts, **options)
        copy = result.table.read_bytes() if isinstance(result.table, Path) else result.table
        made.append((result.summary(), copy if isinstance(copy, bytes) else pa.table(copy)))
    assert made[0] == made[1]
    return result


@pytest.mark.parametrize(
    "dialect",
    [{}, {"lineterminator": "\r\n", "quoting": 1}, {"delimiter": "\t", "encoding": "utf-16"}],
)
def test_columns_of_a_file_are_filled_by_stencils(rules, stencilled, dialect):
    rows = [[at, "", name, "kept" * (at % 50 == 9)] for at, name in enumerate(names())]
    write_csv([["id", "listed", "name", "initials"], *rows], **dialect)
    both_ways(rules, "in.csv", out="out.csv")
    assert sum(stencilled) > 300


def test_new_columns_and_a_cleaned_one_are_filled_by_stencils(rules, stencilled):
    write_csv([["name"], *([name] for name in names() if name.strip())])
    both_ways(rules, "in.csv", out="out.csv", guess=True)
    both_ways(rules["listed"], "in.csv", "name", sources="name", out="out.csv")
    assert sum(stencilled) > 400


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_columns_of_a_frame_are_filled_by_stencils(rules, stencilled, kind):
    cells = [*names(), None]
    held = ["kept" if at % 50 == 9 else None for at in range(len(cells))]
    frame = pl.DataFrame({"name": pl.Series(cells, dtype=kind), "initials": held})
    assert both_ways(rules, frame)["initials"].table["initials"][9] == "kept"
    assert sum(stencilled) > 300


def test_stencils_read_several_columns_and_whole_numbers(stencilled):
    frame = pl.DataFrame({"name": names(), "n": [at * 37 % 1200 - 20 for at in range(760)]})
    examples = {("Ada Li", "12"): "12/Li", ("Bo Wu", "507"): "507/Wu", ("Ed Poe", "3"): "3/Poe"}
    rule = abduce.fill(frame[:0], "new", sources=["name", "n"], examples=examples)
    both_ways(rule, frame, "new")
    assert sum(stencilled) > 50


def test_a_typed_input_keeps_its_answer_among_others_of_its_shape(rules):
    own = rules["initials"].function
    known = replace(own.confidence, known=((("Eva Thompson",), "ET"),))
    Path("rule.py").write_text(replace(own, confidence=known).file(), encoding="utf-8")
    frame = pl.DataFrame({"name": ["Ada Lovelace"] * 50 + ["Eva Thompson"]})
    assert abduce.apply("rule.py", frame, "new").table["new"][-2:].to_list() == ["A.L.", "ET"]


def test_an_edited_rule_runs_on_every_row(rules, stencilled):
    rules["initials"].export("rule.py")
    source = Path("rule.py").read_text(encoding="utf-8")
    frame = pl.DataFrame({"name": ["Ada Lovelace", "Ida Lovelace", "Ava Lovelace"] * 20})
    Path("rule.py").write_text(f"# A comment is no edit.\n{source}", encoding="utf-8")
    abduce.apply("rule.py", frame, "new")
    assert stencilled.pop() == 60
    edited = source.replace("-> str:\n", "-> str:\n    text = text.replace('Ava', 'Eva')\n", 1)
    Path("rule.py").write_text(edited, encoding="utf-8")
    assert abduce.apply("rule.py", frame, "new", guess=True).table["new"][-1] == "E.L."
    assert not stencilled


def test_a_version_3_file_is_known_to_be_as_it_was_found():
    rule = TableRule.read_all(Path(__file__).with_name("sample_rule_v3.py"))[""]
    assert rule.only_moves and rule.answers(["Bo Li", "Al B Wu"]).sure == ["Li", ""]


CELLS = st.sampled_from(["a", "é", "", "", '""', '"a"', '"a,""b\n"', " ", "-", "x"])
IRREGULAR = st.sampled_from(["", ",,", "a,b", "a,b,c,d", 'a"b,c,', '"a"b,c,', "a\rb,,", "\xa0,,"])


@settings(suppress_health_check=list(HealthCheck), max_examples=25)
@given(
    st.lists(st.tuples(st.sampled_from(["1", '"é"', "’"]), CELLS, CELLS), min_size=1, max_size=9),
    st.lists(IRREGULAR, max_size=1),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["name", "old", "new"]),
)
def test_any_file_gives_the_same_copy_and_report(rows, odd, end, column):
    lines = [*map(",".join, rows)] * 20
    text = end.join(["id,name,old", *lines, *odd, *lines, *lines, *lines, "Total,a,"])
    Path("in.csv").write_bytes(text.encode())
    rule = write_rule("{'a': 'A', 'é': '\"É\",', '-': ''}[text[0]]")
    both_ways(rule, "in.csv", column, sources="name", out="out.csv")


def test_regular_rows_are_read_as_arrays_and_no_others():
    regular = b'1,"a,""b\n"\r\n,x\n' * 30
    assert len(Rows.read(regular, ",", 2).ends) == 20
    for odd in (b"1\n", b"1,2,3\n", b",\n", b'1,a"\n1,"\n', b"1,\r2\n", b"1,\xff\n"):
        assert not Rows.read(odd + regular, ",", 2)


@pytest.mark.parametrize(
    ("odd", "message"), [(b'"a\n', "on line 20,002 is not closed"), (b"\xff\n", "not all utf-8")]
)
def test_a_fault_far_down_is_named(odd, message):
    Path("in.csv").write_bytes(b"name\n" + "ééé\n".encode() * 20_000 + odd + b"b\n" * 5000)
    with pytest.raises(InputError, match=message):
        abduce.apply(write_rule("text"), "in.csv", "new", out="out.csv")


def test_fill_asks_its_best_question_first_however_far_down_it_is():
    rows = [[name, name.split()[1]] for name in NAMES] + [["Bo Li", ""], ["Al B Wu", ""]] * 500
    result = abduce.fill(write_csv([["name", "last"], *rows]), "last", out="out.csv")
    assert (result.filled, result.doubtful, result.doubts[0].count) == (500, 500, 500)
    assert read_csv()[result.doubts[0].rows[0] - 1] == ["Al B Wu", ""]
    assert last_column()[4:] == ["Li", ""] * 500
