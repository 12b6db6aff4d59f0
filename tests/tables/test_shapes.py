import pytest
from hypothesis import given
from hypothesis import strategies as st

from abduce.search.source import standalone
from abduce.search.text import examine
from abduce.search.text.term import PRIMITIVES
from abduce.tables import guard
from abduce.tables.shapes import go_by_shape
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
    careful = guard.guarded(pair[0], pair[1:2], [])
    quick = guard.by_shape(pair[0], careful)
    texts = [*texts, *texts, *(text.translate(str.maketrans("ABab1", "CDcd2")) for text in texts)]
    assert [*map(quick, texts)] == [*map(careful, texts)]


def test_rivals_that_agree_by_chance_are_still_run():
    first, last = (guard.loaded(program(f"text.split()[{at}][0]"), "transform") for at in (0, 1))
    quick = guard.by_shape(first, guard.guarded(first, [last], []))
    assert [quick("Al Ax") for _ in range(5)] == ["A"] * 5
    assert quick("Al Bo") == [guard.RIVALS, "A", "B"]


@pytest.mark.parametrize(
    "expression",
    ["text.split('x')[0]", "text.lstrip('0')", "text if 'Inc' in text else ''", "str(int(text))"],
)
def test_a_program_that_looks_at_letters_or_numbers_gets_no_shortcut(expression):
    assert go_by_shape(map(program, BY_SHAPE), [])
    assert not go_by_shape([program(expression)], [])


def test_what_the_search_writes_for_names_gets_the_shortcut():
    pairs = [("Ada Lovelace", "A.L."), ("Grace Hopper", "G.H."), ("Emmy Noether", "E.N.")]
    found = examine(make_task(pairs, ["Alan Turing"]))
    assert go_by_shape([rule.program for rule in (found.best, *found.rivals)], [found.familiar])
