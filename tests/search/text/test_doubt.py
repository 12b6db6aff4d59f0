import pytest

from abduce.search.text import Problem, examine, synthesize
from abduce.tasks.task import make_task

NAMES = [("Ada Lovelace", "Lovelace, A."), ("Alan Turing", "Turing, A."), ("Bo Li", "Li, B.")]
LONG_NAMES = ["Mary Ann de la Cruz", "Juan Pablo de la Torre"]
DATES = [
    ("5 March 2024", "2024-03-05"),
    ("17 Jan 2021", "2021-01-17"),
    ("1 May 1999", "1999-05-01"),
]


def sure(examples, *test):
    return list(synthesize(make_task(examples, test))[0].sure)


def load(source, name="transform"):
    namespace = {}
    exec(source, namespace)
    return namespace[name]


def answer(rule, value):
    try:
        return load(rule.program)(value)
    except (ValueError, IndexError):
        return None


def test_names_in_any_script_are_as_sure_as_plain_ones():
    assert all(sure(NAMES, "Max Born", "Émile Zola", "E\u0301mile Zola", "Иван Петров", "राम शर्मा"))


def test_a_long_name_is_doubtful_until_one_like_it_is_an_example():
    assert sure(NAMES, "Max Born", *LONG_NAMES) == [True, False, False]
    assert all(sure([*NAMES, (LONG_NAMES[0], "Cruz, M.")], "Max Born", *LONG_NAMES))


def test_an_ambiguous_day_and_month_is_a_rival():
    rules = synthesize(make_task(DATES, ["03/04/2011", "9 June 2011"]))
    assert {answer(rule, "03/04/2011") for rule in rules} == {"2011-03-04", "2011-04-03"}
    assert rules[0].sure == (False, True)


def test_an_example_settles_the_order_even_beside_cells_that_are_no_dates():
    rules = synthesize(make_task([*DATES, ("25/12/2020", "2020-12-25")], ["03/04/2011", "n/a"]))
    assert answer(rules[0], "03/04/2011") == "2011-04-03"
    assert rules[0].sure == (True, False)


def test_another_unit_is_doubtful():
    inches = [("8 in", "20.32 cm"), ("39 in", "99.06 cm"), ("1 in", "2.54 cm")]
    assert sure(inches, "12 in", "12 ft") == [True, False]


def test_another_length_is_doubtful_when_the_rule_counts_characters():
    codes = [("4251234567", "425"), ("2069876543", "206"), ("3120001111", "312")]
    assert sure(codes, "9175550101", "19175550101") == [True, False]


@pytest.mark.parametrize(
    ("examples", "like_them"),
    [
        ([("a1", "type-x1"), ("bc", "type-x"), ("de1", "type-x1")], "fg"),
        ([("abcdef", "AbcDef"), ("ghijklm", "GhiJklm"), ("nopqr", "NopQr")], "stuvwx"),
    ],
)
def test_a_rule_that_may_fit_by_chance_is_never_sure(examples, like_them):
    assert sure(examples, like_them) == [False]


def test_passing_midnight_is_doubtful_until_an_example_does():
    shifted = [
        (f"2024-03-{n} {n - 9:02}:{n + 7}", f"2024-03-{n} {n - 6:02}:{n + 7}") for n in (10, 14, 28)
    ]
    assert sure(shifted, "2024-05-17 11:45", "2024-05-17 23:45") == [True, False]


def test_one_example_is_never_enough():
    assert sure(NAMES[:1], "Max Born") == [False]


def test_rivals_are_found_with_no_test_input_to_tell_them_apart():
    found = examine(Problem.of(make_task(DATES)))
    rules = [found.rule(found.best.term), *found.confidence().rivals]
    assert {answer(rule, "03/04/2011") for rule in rules} >= {"2011-03-04", "2011-04-03"}


@pytest.mark.parametrize(
    ("examples", "copied", "typed"),
    [
        (
            [("Ada Lovelace", "Lovelace, A."), ("Alan Turing", "Turing, A.")],
            "Hopper, G.",
            "Hopper, A.",
        ),
        ([("Ada Lovelace", "L. Ada"), ("Bo Li", "L. Bo")], "H. Grace", "L. Grace"),
        ([("Ada King", "King/Ada"), ("Bo King", "King/Bo")], "Hopper/Grace", "King/Grace"),
    ],
)
def test_a_constant_that_could_have_been_copied_is_only_a_rival(examples, copied, typed):
    best, *rivals = synthesize(make_task(examples, ["Grace Hopper"]))
    assert answer(best, "Grace Hopper") == copied
    assert typed in [answer(rival, "Grace Hopper") for rival in rivals]
    assert best.sure == (False,)


def test_nobody_writes_the_day_between_the_year_and_the_month():
    days = [(f"0{n}/0{n + 1}/202{n}", f"202{n}-0{n + 1}-0{n}") for n in (1, 3, 6)]
    best, *_ = synthesize(make_task(days, ["25/12/2021", "12/25/2021", "07/08/2020"]))
    assert answer(best, "25/12/2021") == "2021-12-25"
