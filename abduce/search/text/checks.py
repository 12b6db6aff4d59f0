"""What held in every example, and stands in for the rivals that cannot be listed."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from abduce.search import guard
from abduce.search.text import variants
from abduce.search.text.candidates import Candidate, is_typo
from abduce.search.text.conditions import ABSENCE, conditions
from abduce.search.text.dating import CARRY
from abduce.search.text.primitives.dates import DATES
from abduce.search.text.primitives.strings import outline, unit_of
from abduce.search.text.problem import Problem
from abduce.search.text.rows import AMOUNTS, EXACT, PHRASES
from abduce.search.text.term import BRANCH, UNKNOWN, WORKS, Column, Move, Op, Slice, Term, Values

TOO_FEW = "the examples are too few, or too alike, to be sure of the rule"
ONE_EXAMPLE = "only one example is of this kind"
CONTRADICTED = "like an example that the rule does not give"
SLIPS = 0.02
"""The share of many examples that may be typing slips."""
MOSTLY = 0.9
"""A trait of all the examples is part of the rule if so many of the other rows have it too."""
# Marks that part one thing from another, or begin an escape. Others, such as - and ', are in words.
_BREAKS = "()[]{}<>\\|;=%#@*\t\n"
_NUMBER = re.compile(r"[-+(]?[$€£¥₹]? ?-?[\d.,]*\d ?[%)]? ?")


class Expectation(NamedTuple):
    """A test on a row, or on the rule itself for one on its answer."""

    test: Term
    reason: str = guard.UNLIKE


def expectations(problem: Problem, best: Candidate) -> list[Expectation]:
    rule = best.term
    found = [
        *_date_order(problem, rule),
        *exceptions(
            problem,
            rule.places,
            best.missed,
            are_slips(problem, best.missed, problem.examples.values(rule)),
        ),
    ]
    if not best.is_label:
        outputs = tuple(y for at, y in enumerate(problem.outputs) if y and at not in best.missed)
        found += _real_dates(rule, outputs)
        found += _constant_columns(problem, rule, outputs)
        found += _lone_branches(rule)
        found += map(Expectation, _familiar_inputs(problem, rule))
        if variants.copies_text(rule) and outputs:
            answers = [answer for answer in problem.sample.values(rule) if answer]
            ops = like_answers(outputs, answers, may_be_blank="" in problem.outputs)
            found += [Expectation(op.giving((), rule)) for op in ops]
    kept = [at for at in range(len(problem.outputs)) if at not in best.missed]
    written = [at for at in kept if problem.outputs[at]]
    return [
        item
        for item in found
        if item.reason == CONTRADICTED
        or item.reason == ONE_EXAMPLE
        or all(map(problem.examples.values(item.test).__getitem__, written))
    ]


def like_answers(outputs: Values, answers: Sequence[str], may_be_blank: bool) -> Iterator[Op]:
    """Tests for an answer like the `outputs`, given the `answers` on the other rows."""
    or_blank = "not {0} or " * may_be_blank

    def mostly(op: Op) -> bool:
        return sum(op.run(tuple(answers)) or ()) >= MOSTLY * len(answers) or len(answers) < 20

    for case in ("upper", "lower"):
        op = Move(f"{{0}} == {{0}}.{case}()", "", 0)
        if all(op.run(outputs) or ()) and any(map(str.isalpha, "".join(outputs))) and mostly(op):
            yield op
    few = len(answers) < 20  # too few to show what varies, so the examples must
    for ignored in (EXACT, AMOUNTS, PHRASES):
        first, *others = {outline(output, ignored) for output in outputs}
        op = Move(or_blank + "outline({0}, {1}) == {2}", "", 0, ignored, first)
        is_telling = ignored == AMOUNTS if few else "9" in first and mostly(op)
        if not others and (is_telling or ignored == PHRASES):
            yield op
            return
    seen = set("".join(outline(output, AMOUNTS) for output in outputs))
    if "a" not in seen or len(answers) < 20:
        code = "{0} != '' and " * (not may_be_blank) + "not outline({0}, {1}).strip({2})"
        yield Move(code, "", 0, AMOUNTS, "".join(sorted(seen)))
    elif seen.isdisjoint(_BREAKS):
        code = "{0} != '' and " * (not may_be_blank) + "set({1}).isdisjoint({0})"
        yield Move(code, "", 0, "".join(mark for mark in _BREAKS if mark not in seen))


def like_values(values: Values) -> Op:
    """A test for the finest outline that all `values` share or, with none, for their symbols."""
    for ignored in (AMOUNTS, PHRASES):
        if len(outlines := {outline(value, ignored) for value in values}) == 1:
            return Move("outline({0}, {1}) == {2}", "", 0, ignored, *outlines)
    symbols = "".join(sorted({char for value in values for char in outline(value, AMOUNTS)}))
    code = "{0} != '' and " * all(values) + "not outline({0}, {1}).strip({2})"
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
        name = problem.names[place] if problem.names else f"column {place + 1}"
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


def _lone_branches(rule: Term) -> Iterator[Expectation]:
    """One example does not show what a branch does, unless it is for a missing value."""
    for part in (part for part in rule.walk() if part.op is BRANCH):
        test, *sides = part.operands
        for holds, side in zip((True, False), sides, strict=True):
            if test.cost > ABSENCE and test.values.count(holds) == 1 and side.places:
                without = rule.changed(lambda term, lone=side: _unknown_if(term is lone))  # type: ignore[misc]
                yield Expectation(WORKS.giving((), without), ONE_EXAMPLE)


def _familiar_inputs(problem: Problem, rule: Term) -> Iterator[Term]:
    """A count of characters is for cells of one length, and a factor for one unit."""
    for part in {part.key: part for part in rule.walk()}.values():
        if isinstance(part.op, Slice) and len(set(map(len, part.operands[0].values))) == 1:
            length = len(part.operands[0].values[0])
            yield Move("len({0}) == {1}", "", 0, length).giving((), part.operands[0])
    for place in rule.places:
        column = problem.column(place)
        units = {unit_of(value) for value in column.values if value not in guard.MISSING}
        if _uses(rule, place) == {"number"} and len(units) <= max(1, len(column.values) // 2):
            yield Op("unit_of({0}) in {1}", "", 0, sorted(units | {""})).giving((), column)


def are_slips(problem: Problem, missed: Sequence[int], answers: Values) -> bool:
    """Whether these examples, for which a rule gives `answers`, are at most one mere typo."""
    return not missed[1:] and all(is_typo(answers[at], problem.outputs[at]) for at in missed)


def exceptions(
    problem: Problem, places: Sequence[int], misses: Sequence[int], slips: bool
) -> Iterator[Expectation]:
    """Rows like an example that the rule misses: by any plain test that sets that one apart.

    A slip says nothing about other rows. Misses that have something in common are no slips.
    """
    if not misses:
        return
    count = len(problem.outputs)
    cells = [problem.column(place) for place in places]
    row = Op("[" + ", ".join(f"{{{at}}}" for at in range(len(cells))) + "]", "", 0).giving(
        (), *cells
    )
    odd = [problem.examples.values(row)[at] for at in misses]
    yield Expectation(Op("{0} not in {1}", "", 0, odd).giving((), row), CONTRADICTED)
    if slips:
        return
    kept = [at for at in range(count) if at not in misses]
    shown = [*misses[:12], *kept[:: len(kept) // 24 + 1]]
    found: dict[int, list[tuple[Term, bool]]] = {at: [] for at in misses}
    tests = conditions(problem.columns(problem.places, shown))
    for test in sorted(tests, key=lambda test: test.cost):
        if len(set(test.values[len(misses[:12]) :])) == 1 < len(set(test.values)):
            values = problem.examples.values(test)
            if len({values[at] for at in kept}) == 1:
                for at in (at for at in misses if values[at] != values[kept[0]]):
                    found[at].append((test, values[kept[0]]))
    apart = {
        t.key: (t, usual)
        for own in found.values()
        for t, usual in own[:3]
        if t.cost <= own[0][0].cost + 1
    }
    for test, usual in [*apart.values()][:12]:
        yield Expectation(Op("({0}) == {1}", "", 0, usual).giving((), test), CONTRADICTED)
    if sum(not own for own in found.values()) > SLIPS * count:
        yield never(CONTRADICTED)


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
