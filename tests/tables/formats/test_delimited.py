import csv
import io
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import abduce
from abduce.errors import InputError
from abduce.tables.formats import open_table
from abduce.tables.formats.text import BLOCK
from abduce.tables.table import Target
from tests.tables.samples import last_column, read_csv, write_csv, write_rule

CELLS = st.text('a1 ,;"\n\r\té\u2028', max_size=5)


def applied(content, expression="text.upper()", column="new", **options):
    Path("in.csv").write_bytes(content)
    result = abduce.apply(write_rule(expression), "in.csv", column, out="out.csv", **options)
    return Path("out.csv").read_bytes(), result


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    rows=st.lists(st.tuples(st.lists(CELLS, min_size=1, max_size=3), CELLS), max_size=5),
    place=st.integers(0, 3),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_only_the_answered_cells_change(rows, place, separator, quoting, end):
    def line(cells):
        csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerow(cells)
        return text.getvalue()[:-2] + end

    lines = [line(["x", "y", "z"]), *(line(cells) for cells, _ in rows)]
    Path("in.csv").write_bytes("".join(lines).encode())
    table = open_table(Path("in.csv"), ["x"])
    changes = [(batch, [[answer for _, answer in rows]]) for batch in table.batches([0])]
    table.save(changes, [Target("new", place, "text")], Path("out.csv"))
    written = read_csv(delimiter=separator)[1:]
    for (cells, answer), made in zip(rows, written, strict=True):
        expected = [*cells, "", "", ""][:4]
        expected[place] = answer or expected[place]
        assert [*made, "", "", ""][:4] == expected
    if place < 3 and not any(answer for _, answer in rows):
        assert Path("out.csv").read_bytes() == Path("in.csv").read_bytes()


def test_quoting_line_ends_and_title_rows_are_kept_byte_for_byte():
    before = b'Report\r\n\r\n"id",new,name\r\n"007","",ab\n5" disk,,"c\td"\r\n\r\n1.10, ,"e\nf"'
    after = b'Report\r\n\r\n"id",new,name\r\n'
    after += b'"007","AB",ab\n5" disk,C\tD,"c\td"\r\n\r\n1.10,"E\nF","e\nf"'
    written, result = applied(before)
    assert written == after
    assert result.rows == result.filled == 3


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        ("", "utf-8"),
        ("\ufeff", "utf-8"),
        ("", "cp1252"),
        ("\ufeff", "utf-16-le"),
        ("\ufeff", "utf-16-be"),
    ],
)
def test_the_encoding_and_its_mark_are_kept(mark, encoding):
    written, _ = applied(f"{mark}name;x\nZoé;×\n".encode(encoding))
    assert written == f"{mark}name;x;new\nZoé;×;ZOÉ\n".encode(encoding)


def test_the_encoding_is_judged_where_the_file_stops_being_ascii():
    written, _ = applied(b"name\n" + b"plain\n" * 20_000 + "é\n".encode("cp1252"))
    assert written.endswith("é,É\n".encode("cp1252"))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Łucja Kędzierska", "cp1250"), ("Přemysl Kučera", "cp1250"), ("Нина Жукова", "cp1251")],
)
def test_another_encoding_is_refused_with_the_option_that_reads_it(name, encoding):
    content = b"name\n" + b"plain\n" * 20_000 + name.encode(encoding)
    with pytest.raises(InputError, match=f"'{name.split()[0]}' with --encoding {encoding}"):
        applied(content)
    written, _ = applied(content, encoding=encoding)
    assert written.decode(encoding).endswith(f"{name},{name.upper()}")


def test_an_answer_outside_the_encoding_is_doubtful_and_not_mangled():
    written, result = applied("name\né\nµ\n".encode("cp1252"))
    assert written.decode("cp1252") == "name,new\né,É\nµ,\n"
    assert "cp1252" in result.doubts[0].reason


def test_a_space_after_each_separator_is_no_part_of_the_cells():
    written, _ = applied(b'id, name, new\n1, "a, b", \n2, c, \n', "text + '.'")
    assert written == b'id, name, new\n1, "a, b", "a, b."\n2, c, c.\n'


def test_a_row_with_a_stray_separator_is_doubtful_since_its_cells_are_out_of_place():
    written, result = applied(b"name,new,city\nLee, Ann,,Rome\nbo,,Oslo\n", guess=True)
    assert written == b"name,new,city\nLee, Ann,,Rome\nbo,BO,Oslo\n"
    assert (result.doubtful, result.doubts[0].rows) == (1, [2])


@pytest.mark.parametrize(
    ("rows", "doubted"),
    [
        ("1,a,x,A 2,b,y, c,z, 4,d,w,", [4]),
        ("1,a,x,A c,z,", [3]),
        ("1,a,x,A 2,b,y c,z 4,d,w", [4]),
        ("1,a,x,A 2,b,inc,y, 3,c,z,", [3]),
        ("1,a,x,A 2,b,y 3,c, 4,d,w", []),  # only the header and the example have the last cell
        ("1,a,x,A 2,b,y", []),
        ("1,a,x,A, 2,b,y,, 3,c,z,,", []),  # every row ends in a separator
        ("1,a,x,A 2,b,y, Total,9,,9", [4]),
        ("1,a,x,A Total,9,, ,,, Notes,n,,", [3, 5]),
        ("Total,a,x,A Men,b,y, Total,c,z,", []),
    ],
)
def test_a_row_of_unusual_width_or_of_totals_is_doubtful_and_left_alone(rows, doubted):
    lines = ["id,name,city,new", *rows.split()]
    _, result = applied("\n".join(lines).encode(), guess=True)
    assert [row for group in result.doubts for row in group.rows] == doubted
    for number, (line, made) in enumerate(zip(lines, read_csv(), strict=True), 1):
        if number in doubted:
            assert ",".join(made) == line
        elif number > 1 and made[1]:
            assert made[3] == made[1].upper()


def test_a_new_column_does_not_hide_that_a_row_is_short():
    written, _ = applied(b"id,name,city\n1,a,x\nb,y\n3,c,z\n")
    assert written == b"id,name,city,new\n1,a,x,A\nb,y,\n3,c,z,C\n"


@pytest.mark.parametrize("rest", [b"c,d\n", b'c,d\n"e",f\n'])
def test_an_open_quote_is_refused_with_its_line(rest):
    with pytest.raises(InputError, match="line 3"):
        applied(b'name,x\na,b\n"oops,b\n' + rest)
    assert not Path("out.csv").exists()


def test_a_cell_with_line_breaks_may_straddle_two_blocks():
    rows = [["name", "note"], *([f"n{at}", "line\n" * 200] for at in range(BLOCK // 900))]
    abduce.apply(write_rule("text.upper()"), write_csv(rows), "new", out="out.csv")
    assert read_csv()[1:] == [[name, note, name.upper()] for name, note in rows[1:]]


def test_computed_text_never_becomes_a_formula_but_signs_are_left_alone():
    harmless = ["-5160.65", "+44 (20) 7946", "@ada", "-", "a=b"]
    formulas = ["=1+1", " =A1", "@SUM(1)", "-2+cmd|' /c x'!A0", '+HYPERLINK("x")']
    table = write_csv([["name"], *([text] for text in harmless + formulas)])
    result = abduce.apply(write_rule("text"), table, "new", out="out.csv")
    assert last_column() == harmless + [""] * 5
    assert result.doubtful == 5
    abduce.apply("rule.py", table, "new", out="out.csv", guess=True)
    assert last_column() == harmless + [f"'{text}" for text in formulas]
