"""Doubt and questions on small tables, each judged by the exported rule, rivals and checks."""

import pytest

from abduce.search import guard
from abduce.search.text import Problem, examine

DOUBT = object()


def learned(text, names="", target=""):
    """Rows stand between bars, and cells between semicolons. ">" marks a typed answer."""
    rows = [row.rpartition(">") if ">" in row else (row, "", "") for row in text.split("|")]
    typed = [(tuple(cells.split(";")), answer) for cells, mark, answer in rows if mark]
    others = [tuple(cells.split(";")) for cells, mark, _ in rows if not mark]
    inputs, outputs = zip(*typed, strict=True)
    problem = Problem(inputs, outputs, others, names.split(), target, is_text=not inputs[0][1:])
    return examine(problem, exceptions=True)


def filled(text, **headers):
    found = learned(text, **headers)
    best = f"loaded({found.rule(found.best.term).program!r}, 'transform')"
    namespace = dict(vars(guard))
    exec(found.confidence().source(best, lambda _: "transform"), namespace)
    inputs = [[*row] if row[1:] else row[0] for row in found.problem.unlabelled]
    return [y if isinstance(y, str) else DOUBT for y in map(namespace["transform"], inputs)]


def asked(text, **headers):
    found = learned(text, **headers)
    return ";".join(found.problem.unlabelled[found.question()])


CASES = {
    # Rules that the examples have had no chance to refute
    "a column of ones": ("1;$4.10>4.10|1;$7.35>7.35|1;$12.99>12.99|3;$9.30|1;$2.25", DOUBT, "2.25"),
    "a column of zeros": ("40;2;0>80|15;3;0>45|12;5;0>60|10;4;5|11;3;0", DOUBT, "33"),
    "an empty column": (
        "Al;;Wu>Al Wu|Bo;;Li>Bo Li|Cy;;Orr>Cy Orr|Di;May;Fox|Ed;;Poe",
        DOUBT,
        "Ed Poe",
    ),
    "a position or a delimiter": (
        "1 ant - x>ant|2 bee - y z>bee|3 cow - w>cow|4 sea lion - v|5 elk - u, (t)",
        DOUBT,
        "elk",
    ),
    "a position after a mark": (
        "Ray, Dr. Tom>Tom|Fox, Ms. Ida May>Ida|Poe, Mr. Al>Al|De Vos, Mr. Jan|Orr, Dr. Eva",
        DOUBT,
        "Eva",
    ),
    "a clean-up": ("a/Oslo>Oslo|bc/Lima>Lima|d/Cairo>Cairo|e/S%C3%A8te|f/Bern", DOUBT, "Bern"),
    "a mere copy": ("Oslo>Oslo|Lima>Lima|Cairo>Cairo|Bern|Lima", DOUBT, "Lima"),
    "a gap between limits": (
        "3>cheap|8>cheap|31>cheap|64>dear|70>dear|95>dear|45|55|10|80",
        *(DOUBT, DOUBT, "cheap", "dear"),
    ),
    "a column that has not varied": (
        "2019;3;ant>2019-03 ant|2019;3;bee>2019-03 bee|2019;3;cow>2019-03 cow|2019;4;elk|2019;3;ox",
        *(DOUBT, "2019-03 ox"),
    ),
    "a mark that came once": (
        "g:a.1-5>a.1|b2-6>b2|h:c+3>c+3|i:d~4-7>d~4|j:e5-8-9|k:f6-1",
        *(DOUBT, "f6"),
    ),
    "a fiscal year": (
        "2020-01-15>FY20|2021-02-03>FY21|2019-03-22>FY19|2022-11-05|2022-02-14",
        *(DOUBT, "FY22"),
    ),
    # Answers that cannot be
    "a day past the month": (
        "2022-04-11>Apr 21|2021-08-03>Aug 13|2020-10-15>Oct 25|2023-01-28",
        "Feb 7",
    ),
    "a long duration": ("65>1:05|150>2:30|412>6:52|1620", "27:00"),
    "a week of another year": (
        "2021-02-03>2021-W05|2019-08-02>2019-W31|2022-11-30>2022-W48|2024-12-31",
        "2025-W01",
    ),
    "the other date order": (
        "25.03.2020>2020-03-25|14.09.2018>2018-09-14|30.11.2019>2019-11-30|06.23.2020|23.06.2020",
        *(DOUBT, "2020-06-23"),
    ),
    # Typed examples
    "an exception": (
        "red fox>fox|old owl>owl|big elk>elk|shy doe>doe|sea-born eel>fish|wet cat|ice-cold ray"
        "|sea-born eel",
        *("cat", DOUBT, "fish"),
    ),
    "a second case": (
        "200;a>240|350;b>420|1500;a>1800|75;c>90|910;b>1092|45;a>54|620;c>744|85;b>102"
        "|400;z>420|1260;z>1323|800;z|800;a",
        *("840", "960"),
    ),
    "a blank": ("x [12] a>12|y [7] b>7|z [305] c>305|none here>|nor here|w [9] d", "", "9"),
    "missing values": ("1500>1.5|250>0.25|4200>4.2|NA||700", "", "", "0.7"),
    "a part that lost its marks": (
        "a b (cd, 1)>cd|e (fg, 2)>fg|h (ij, 3)>ij|kl|m (no, 4)",
        DOUBT,
        "no",
    ),
    "a timestamp that is missing": (
        "1600000000>2020-09-13|1234567890>2009-02-13|1700003600>2023-11-14|soon|946684800",
        *(DOUBT, "2000-01-01"),
    ),
    # Labels
    "a map": (
        "n>north|s>south|e>east|n|s|e|w|n|s",
        "north",
        "south",
        "east",
        DOUBT,
        "north",
        "south",
    ),
    "two columns compared": (
        "5;9>no|80;12>yes|300;410>no|7;2>yes|55;60>no|900;850>yes|1;2>no|41;40|3;700",
        *("yes", "no"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_cell_is_right_or_in_doubt(name):
    text, *wanted = CASES[name]
    assert filled(text) == wanted


def test_while_all_answers_are_the_same_it_asks_for_one_that_would_differ():
    assert asked("1 ant x>ant|2 ant y>ant|3 ant z>ant|4 ant x|5 ant w|6 bee x") == "6 bee x"


def test_the_header_suggests_which_word_a_flag_stands_for():
    rows = "Red Ale>No|Dark Lager>No|Old Ale>No|Pale Lager|Dry Stout|Red Lager|Oat Stout|Big Ale"
    assert "Stout" in asked(rows, names="style", target="Is stout")


def test_a_limit_is_sought_from_the_middle_of_its_gap():
    others = "|".join(map(str, range(5, 100, 3)))
    assert 30 < int(asked(f"2>no|4>no|99>yes|98>yes|{others}")) < 70


def test_the_question_is_the_row_that_settles_most():
    rows = "a-b>a|cd-e>cd|f-gh>f|i j-k|l-m-n|o-p-q|r s-t-u"
    assert asked(rows) == "r s-t-u"
