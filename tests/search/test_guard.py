import pytest
from hypothesis import given
from hypothesis import strategies as st

from abduce.search import guard
from abduce.search.source import standalone
from abduce.search.text import Problem, examine
from abduce.search.text.term import PRIMITIVES
from abduce.tasks import make_task

BY_SHAPE = [
    "text[0] + text.split()[-1][0]",
    "''.join(part[0] for part in tokens(text, '[Aa9]+'))",
    "''.join(tokens(text, 'A+'))",
    "text[0].upper() + after(text, ' ', 0)[0]",
    "text[:2].title()",
    "text.replace('-', '')[:2]",
]


def program(expression):
    return standalone(f"def transform(text):\n    return {expression}", *PRIMITIVES)


FUNCTIONS = [guard.loaded(program(expression), "transform") for expression in BY_SHAPE]


@given(
    pair=st.permutations(FUNCTIONS),
    texts=st.lists(st.from_regex(r"[ABaß1][ab]?[ -][ABa1]é?", fullmatch=True), max_size=30),
)
def test_the_shortcut_never_changes_a_verdict(pair, texts):
    careful = guard.guarded(pair[0], [(pair[1], False)])
    quick = guard.by_shape(pair[0], careful)
    texts = [*texts, *texts, *(text.translate(str.maketrans("ABab1", "CDcd2")) for text in texts)]
    assert [*map(quick, texts)] == [*map(careful, texts)]


def test_rivals_that_agree_by_chance_are_still_run():
    first, last = (guard.loaded(program(f"text.split()[{at}][0]"), "transform") for at in (0, 1))
    quick = guard.by_shape(first, guard.guarded(first, [(last, False)]))
    assert [quick("Al Ax") for _ in range(5)] == ["A"] * 5
    assert quick("Al Bo") == [guard.RIVALS, "rival 0", "A", "B"]


@pytest.mark.parametrize(
    ("pairs", "by_shape"),
    [
        ([("Ada Lovelace", "A.L."), ("Grace Hopper", "G.H."), ("Emmy Noether", "E.N.")], True),
        ([("Ada Lovelace", "Lovelace"), ("Grace Hopper", "Hopper"), ("Bo Li", "Li")], True),
        ([("007", "7"), ("0420", "420"), ("15", "15")], False),
        ([("a b to c", "a b"), ("d to e f", "d"), ("g h i to j k l", "g h i")], False),
    ],
)
def test_only_rules_that_look_at_no_letter_or_number_get_the_shortcut(pairs, by_shape):
    assert examine(Problem.of(make_task(pairs))).confidence().by_shape == by_shape
