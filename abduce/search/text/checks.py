"""What held in every example, and stands in for the rivals that cannot be listed."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from abduce.search import guard
from abduce.search.confidence import Check
from abduce.search.source import standalone
from abduce.search.text import variants
from abduce.search.text.candidates import Candidate
from abduce.search.text.chance import is_copy
from abduce.search.text.conditions import ABSENCE
from abduce.search.text.cuts import CASES
from abduce.search.text.dating import CARRY
from abduce.search.text.fields import surroundings
from abduce.search.text.primitives.dates import DATES
from abduce.search.text.primitives.strings import atoms, outline, unit_of
from abduce.search.text.problem import Problem
from abduce.search.text.rows import AMOUNTS, EXACT, PHRASES
from abduce.search.text.term import (
    BRANCH,
    PRIMITIVES,
    UNKNOWN,
    WORKS,
    Column,
    Move,
    Op,
    Slice,
    Term,
    Values,
)

TOO_FEW = "the examples are too few, or too alike, to be sure of the rule"
ONE_EXAMPLE = "only one example is of this kind"
DELIMITERS = "the marks beside the part are not those of the examples"
MOSTLY = 0.9
"""A trait of all the examples is part of the rule if so many of the other rows have it too."""
NEARLY_ALL = 0.98
"""The same for the pattern of words, which vary more than numbers do."""
# Marks that part one thing from another, or begin an escape. Others, such as - and ', are in words.
_BREAKS = ("()[]{}<>\\|;=%#@*\t\n", ':/?"')
_NUMBER = re.compile(r"[-+(]?[$€£¥₹]? ?-?[\d.,]*\d ?[%)]? ?")

_ALWAYS = Move("{0}", "", 0, True).giving(())


class Expectation(NamedTuple):
    """A test on a row, or on the rule itself for one on its answer."""

    test: Term
    reason: str = guard.UNLIKE

    def as_check(self, argument: str, names: dict[str, str]) -> Check:
        """`names` gives the code for the columns and the answer, by their keys."""
        source = (
            f"def familiar({argument}, answer: str) -> bool:\n    return {self.test.code(names)}"
        )
        return Check(standalone(source, *PRIMITIVES), self.reason)


def expectations(problem: Problem, best: Candidate) -> list[Expectation]:
    rule = best.term
    found = [*_date_order(problem, rule)]
    if best.is_label:
        found += _zeros_beside(problem, rule)
    else:
        outputs = tuple(y for at, y in enumerate(problem.outputs) if y and at not in best.missed)
        found += _real_dates(rule, outputs)
        found += _constant_columns(problem, rule, outputs)
        found += (_if_answered(rule, Expectation(test)) for test in _familiar_inputs(problem, rule))
        found += (_if_answered(rule, item) for item in _same_delimiters(rule))
        found += _constants(problem, rule)
        if variants.copies_text(rule) and outputs:
            answers = [answer for answer in problem.sample.values(rule) if answer]
            ops = _like_answers(outputs, answers, may_be_blank="" in problem.outputs)
            found += [Expectation(op.giving((), rule)) for op in ops]
    written = [at for at, y in enumerate(problem.outputs) if y and at not in best.missed]
    held = [e for e in found if all(map(problem.examples.values(e.test).__getitem__, written))]
    return [*{item.test.key: item for item in [*held, *_lone_branches(rule)]}.values()]


def _like_answers(outputs: Values, answers: Sequence[str], may_be_blank: bool) -> Iterator[Op]:
    """Tests for an answer like the `outputs`, given the `answers` on the other rows."""
    or_blank = "not {0} or " * may_be_blank

    def mostly(op: Op, share: float = MOSTLY) -> bool:
        return sum(op.run(tuple(answers)) or ()) >= share * len(answers) or len(answers) < 20

    for case in ("upper", "lower"):
        op = Move(f"{{0}} == {{0}}.{case}()", "", 0)
        if all(op.run(outputs) or ()) and any(map(str.isalpha, "".join(outputs))) and mostly(op):
            yield op
    few = len(answers) < 20  # too few to show what varies, so the examples must
    for ignored in (EXACT, AMOUNTS, PHRASES):
        first, *others = {outline(output, ignored) for output in outputs}
        op = Move(or_blank + "outline({0}, {1}) == {2}", "", 0, ignored, first)
        is_telling = (
            ignored == AMOUNTS if few else mostly(op, MOSTLY if "9" in first else NEARLY_ALL)
        )
        if not others and (is_telling or ignored == PHRASES):
            yield op
            return
    seen = set("".join(outline(output, AMOUNTS) for output in outputs))
    if "a" not in seen or len(answers) < 20:
        yield like_symbols(outputs, may_be_blank)
    elif unseen := "".join(marks for marks in _BREAKS if seen.isdisjoint(marks)):
        code = "{0} != '' and " * (not may_be_blank) + "set({1}).isdisjoint({0})"
        yield Move(code, "", 0, unseen)


def like_symbols(values: Values, may_be_blank: bool) -> Op:
    """A test for a text that has only the kinds of character that `values` have."""
    symbols = "".join(sorted({char for value in values for char in outline(value, AMOUNTS)}))
    code = "{0} != '' and " * (not may_be_blank) + "not outline({0}, {1}).strip({2})"
    return Move(code, "", 0, AMOUNTS, symbols)


def proven_order(problem: Problem, rule: Term) -> str:
    """The one order of day and month, if any, in which `rule` gives what it does."""
    wanted = problem.examples.values(rule)
    orders = [
        order
        for order in ("mdy", "dmy")
        if rule.has("order") and problem.examples.values(variants.in_order(rule, order)) == wanted
    ]
    return orders[0] if len(orders) == 1 else ""


def missing_values(problem: Problem, best: Candidate, place: int) -> str:
    """What a missing value in a column gives. There is no amount or date to work out from it."""
    rule, column = best.term, problem.column(place)
    if place not in rule.places or any(value in guard.MISSING for value in column.values):
        return ""
    uses = _uses(rule, place)
    is_amount = rule.places == [place] and all(map(_NUMBER.fullmatch, column.values))
    if (is_amount or uses <= {"number", "date", "time"}) and not rule.has("count"):
        if is_copy(problem, rule):  # Then the missing ones may be what there is to fill.
            return guard.GIVES_DOUBT
        return guard.GIVES_DOUBT if rule.has("plus") else guard.GIVES_BLANK
    return guard.GIVES_DOUBT


def _date_order(problem: Problem, rule: Term) -> Iterator[Expectation]:
    """A rule that reads either order is held to the one that the examples prove."""
    readers = {part.key: part for part in rule.walk() if part.op.role == "order"}
    mixed = [part for part in readers.values() if "any" in str(part.op.constants[0])]
    for part in mixed if mixed and (order := proven_order(problem, rule)) else ():
        test = Op("{0} == {1}", "", 0).giving((), part, variants.in_order(part, order))
        yield Expectation(test, guard.DATE_ORDER)


def _real_dates(rule: Term, outputs: Values) -> Iterator[Expectation]:
    """Where a date or time is pieced together, or a time is moved, it must still be one."""
    parts = list(rule.walk())
    if variants.copies_text(rule) or rule.has("amount"):
        if all(re.fullmatch(f"{DATES[0]}|[a-z]+ \\d\\d?|\\d\\d? [a-z]+", y, re.I) for y in outputs):
            op = Op("not {0} or 'day' in read_date({0}, 'any')", "", 0)
            yield Expectation(op.giving((), rule), guard.IMPOSSIBLE)
        elif all(re.fullmatch(r"\d\d?:\d\d", output) for output in outputs):
            op = Op("{0}[-2:] < '60'", "", 0)
            yield Expectation(op.giving((), rule), guard.IMPOSSIBLE)
    times = [part.operands[0] for part in parts if part.op.role == "clock"]
    is_dated = all(re.search(DATES[0], output, re.I) for output in outputs)
    if times and is_dated and not any(part.op in (CARRY, BRANCH) for part in parts):
        # No example says what becomes of the date when the time passes midnight.
        yield Expectation(Op("0 <= {0} < 86400", "", 0).giving((), times[0]))


def _constant_columns(problem: Problem, rule: Term, outputs: Values) -> Iterator[Expectation]:
    """Any sum may hold a column of zeros, any product one of ones, and any text an empty one."""
    read = [problem.column(place) for place in rule.places]
    is_amount = all(map(_NUMBER.fullmatch, outputs)) and any(
        all(map(_NUMBER.fullmatch, filter(None, column.values))) for column in read
    )
    is_joined = variants.copies_text(rule) and any(
        all(map(str.__contains__, (y.lower() for y in problem.outputs), map(str.lower, c.values)))
        for c in read
    )
    for place in (place for place in problem.places if place not in rule.places):
        column = problem.column(place)
        name = problem.name(place)
        others = {row[place] for row in problem.unlabelled} - guard.MISSING
        is_near = len(problem.places) <= 6 or any(abs(place - own) == 1 for own in rule.places)
        if guard.MISSING.issuperset(column.values):
            if (is_joined and is_near) or (is_amount and all(map(_NUMBER.fullmatch, others))):
                test = Op("is_missing({0})", "", 0).giving((), column)
                yield Expectation(test, f"{name} is empty in every example")
        elif is_amount:
            for neutral in (0, 1):
                code = "is_missing({0}) or read_number({0}) == {1}"
                test = Op(code, "", 0, neutral).giving((), column)
                if all(
                    value in guard.MISSING or _NUMBER.fullmatch(value) for value in column.values
                ):
                    yield Expectation(test, f"{name} is {neutral} in every example")


def _zeros_beside(problem: Problem, rule: Term) -> Iterator[Expectation]:
    """A limit on one count may be on its sum with the next."""
    beside = {place + side for place in rule.places for side in (-1, 1)} - set(rule.places)
    for place in sorted(beside.intersection(problem.places)):
        if set((column := problem.column(place)).values) == {"0"}:
            test = Op("{0} == '0'", "", 0).giving((), column)
            yield Expectation(test, f"{problem.name(place)} is 0 in every example")


def _constants(problem: Problem, rule: Term) -> Iterator[Expectation]:
    """A word or number that the rule always writes may come from a column that has not varied."""
    texts = (
        piece.values[0]
        for body in rule.branches
        for piece in body.operands
        if piece.values and piece.is_constant
    )
    typed = set(atoms(" ".join(texts)))
    for column in map(problem.column, problem.places if typed else ()):
        common = set.intersection(*(set(atoms(value)) for value in column.values))
        is_whole = len(set(column.values)) == 1
        for atom in sorted(atom for atom in common & typed if is_whole or len(atom) > 2):
            test = Op("{1} in atoms({0})", "", 0, atom).giving((), column)
            if not all(problem.sample.values(test)):
                yield Expectation(
                    test, f"{problem.name(column.places[0])} has {atom} in every example"
                )


def _lone_branches(rule: Term) -> Iterator[Expectation]:
    """One example does not show what a branch does, unless it is for a missing value."""
    for part in (part for part in rule.walk() if part.op is BRANCH):
        test, *sides = part.operands
        for holds, side in zip((True, False), sides, strict=True):
            if test.cost > ABSENCE and test.values.count(holds) == 1 and side.places:
                without = rule.changed(lambda term, lone=side: _unknown_if(term is lone))  # type: ignore[misc]
                yield Expectation(WORKS.giving((), without), ONE_EXAMPLE)


def _same_delimiters(rule: Term) -> Iterator[Expectation]:
    """A part found by its position may have been meant by the marks beside it."""
    body = rule
    while body.op is BRANCH and body.operands[0].op is WORKS:
        body = body.operands[1]
    for piece in body.operands if body.op is not BRANCH else ():
        part = piece.operands[0] if piece.op in CASES else piece
        columns = [term for term in part.walk() if isinstance(term.op, Column)]
        if len(columns) == 1 and part.operands and not part.shared:
            for left, right in surroundings(columns[0].values, part.values):
                op = Move("{2} + {0} + {3} in {1}", "", 0, left, right)
                yield Expectation(op.giving((), part, columns[0]), DELIMITERS)


def _if_answered(rule: Term, item: Expectation) -> Expectation:
    """A row that is blank because it lacks a part has no part to test."""
    if rule.op is not BRANCH:
        return item
    return item._replace(test=BRANCH.giving((), rule, item.test, _ALWAYS))


def _familiar_inputs(problem: Problem, rule: Term) -> Iterator[Term]:
    """A count of characters is for one length, a cut for one mark, and a factor for one unit."""
    for part in rule.walk():
        if part.op.role == "cut":
            # Where a mark comes once, the first, the last and every one are all the same.
            once = Move("{0}.count({1}) <= 1", "", 0, part.op.constants[0])
            yield once.giving((), part.operands[0])
        if part.op.role == "amount" and max(part.operands[0].values) < 0:
            yield Op("{0} <= 0", "", 0).giving((), part.operands[0])  # It may want a plus sign.
        if isinstance(part.op, Slice) and len(set(map(len, part.operands[0].values))) == 1:
            length = len(part.operands[0].values[0])
            yield Move("len({0}) == {1}", "", 0, length).giving((), part.operands[0])
    for place in rule.places:
        column = problem.column(place)
        units = {unit_of(value) for value in column.values if value not in guard.MISSING}
        are_units = len(units) == 1 or all(re.fullmatch(r"[\w$€£%]{0,3}", u) for u in units)
        if _uses(rule, place) == {"number"} and are_units:
            yield Op("unit_of({0}) in {1}", "", 0, sorted(units | {""})).giving((), column)


def never(reason: str) -> Expectation:
    return Expectation(Move("{0}", "", 0, False).giving(()), reason)


def _unknown_if(wanted: bool) -> Term | None:
    return UNKNOWN.giving(()) if wanted else None


def _uses(rule: Term, place: int) -> set[str]:
    """What `rule` reads a column as: "date", "time", "number", or anything else for text."""
    return {
        part.op.name
        for part in rule.walk()
        if any(isinstance(term.op, Column) and term.op.place == place for term in part.operands)
    }
