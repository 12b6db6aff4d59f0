"""The tests on an input that may choose between two rules."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, permutations

from abduce.search.text import readings
from abduce.search.text.cuts import literal_cost
from abduce.search.text.term import Op, Term, applied

IS_MISSING = Op("is_missing({0})", "{0} is missing", 0.4)
_TESTS = [
    IS_MISSING,
    Op("not {0}.strip()", "{0} is blank", 0.5),
    Op("not finds(read_date, {0}, 'any')", "{0} has no date", 0.8),
    Op("not finds(read_time, {0})", "{0} has no time", 0.8),
    Op("not finds(read_number, {0})", "{0} is no number", 1.0),
    Op("any(map(str.isdigit, {0}))", "{0} has a digit", 1.6),
    Op("any(map(str.isalpha, {0}))", "{0} has a letter", 1.6),
]
ABSENCE = 1.0  # the tests that cost at most this find a value missing
_SIZES = [
    ("len({0}.split())", "words", 1.8),
    ("sum(map(str.isdigit, {0}))", "digits", 2.4),
    ("len(characters({0}))", "characters", 3),
]
_COMPARISONS = [Op("{0} == {1}", "{0} equals {1}", 1.8), Op("{1} in {0}", "{0} contains {1}", 2.2)]


def conditions(columns: list[Term]) -> Iterator[Term]:
    for column in columns:
        ops, atom = list(_TESTS), r"^.|[^\W\d_]+|\d+|."
        held = Counter(a for v in column.values for a in dict.fromkeys(re.findall(atom, v[:200])))
        # A word that one example alone holds would only name that example.
        for mark in (mark for mark, count in held.items() if count > 1 or not mark.isalnum()):
            cost = 1.2 + min(literal_cost(mark), 1.5) + mark.isalnum()
            if len(mark) > 1 or not mark.isalnum():
                ops.append(Op("{1} in {0}", "{0} contains {1}", cost, mark))
            ops.append(Op("{0}.startswith({1})", "{0} starts with {1}", cost + 0.3, mark))
            ops.append(Op("{0}.endswith({1})", "{0} ends with {1}", cost + 0.4, mark))
        cells = column.values
        for value in dict.fromkeys(column.values) if len(set(cells)) <= 0.7 * len(cells) else ():
            ops.append(Op("{0} == {1}", "{0} is {1}", 1.8, value))
        for size, what, cost in _SIZES:
            sizes = sorted(set(Op(size, "", 0).run(column.values) or ()))
            for limit in sorted({n for low, high in pairwise(sizes) for n in (low, high - 1)}):
                ops.append(Op(size + " > {1}", f"{{0}} has over {{1}} {what}", cost, limit))
        yield from applied(ops, column)
        for number in (term for term in readings.numbers(column) if term.cost < 1.7):
            for low, high in pairwise(sorted(set(number.values))):
                # The limits at both ends of the gap are rivals, so the gap is in doubt.
                usual = [n for n in (0, *(10**power for power in range(12))) if low < n <= high]
                bounds = [*((">=", n, 1.6) for n in usual[:2]), (">", low, 2.5), (">=", high, 2.5)]
                tests = (Op(f"{{0}} {s} {{1}}", f"{{0}} {s} {{1}}", c, n) for s, n, c in bounds)
                yield from applied(tests, number)
    for pair in permutations(columns[:8], 2):
        yield from applied(_COMPARISONS, *pair)
