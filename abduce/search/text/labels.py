"""Rules whose answers are labels, made of no part of the input: flags, bands and maps of keys.

Their costs say how likely each is to be meant, and are compared only with each other.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import combinations, groupby, pairwise, permutations
from math import log, log10

from abduce.search.guard import MISSING
from abduce.search.text import dating, readings
from abduce.search.text.flags import rarity, word_tests
from abduce.search.text.problem import Problem
from abduce.search.text.rows import spaced
from abduce.search.text.term import BRANCH, UNKNOWN, Op, Term, Values, applied, constant

MAX_KEYS = 60
MAX_BANDS = 6
KEY = 0.7  # the cost of each key that a map lists
DIGIT = 1.6  # the cost of each further digit in a limit
FURTHER_BAND = 0.8  # the cost of a band that no example is in
# Spans of time, sizes and ages that people use as limits, though they are not round.
_USUAL_LIMITS = dict.fromkeys((7, 12, 15, 24, 25, 120, 180, 365, 1024, 3600), 0.8)
_AGES = {13: 1.0, 16: 1.0, 18: 0.0, 21: 0.8, 65: 0.4}
_MIDDLE = re.compile(r"\b(med|mid|moderate|average|normal)", re.IGNORECASE)
_YES_OR_NO = {"yes", "no", "y", "n", "true", "false", "t", "f", "1", "0", "x", ""}
_PARTS = [
    Op("{0}.strip().lower()", "{0} in small letters", 0.4),
    Op("{0}.split()[0]", "the first word of {0}", 1.4),
    Op("{0}.split()[-1]", "the last word of {0}", 1.5),
    Op("{0}[0]", "the first character of {0}", 1.6),
    *(Op("{0}.split({1})[0]", "{0} up to its first {1}", 1.5, mark) for mark in "/-,:_"),
    *(Op("{0}.split({1})[-1]", "{0} after its last {1}", 1.5, mark) for mark in "/-,.@"),
]
_DATE_NUMBERS = [
    Op("Decimal({0}['year'])", "the year of {0}", 0.4),
    Op("Decimal({0}['month'])", "the month number of {0}", 0.6),
    Op("Decimal(calendar({0}).isoweekday())", "the weekday, with Monday as 1, of {0}", 0.6),
]
_DATE_KEYS = [
    Op("MONTHS[{0}['month'] - 1]", "the month of {0}", 0.6),
    Op("weekday_name({0})", "the weekday of {0}", 0.8),
]
_HOUR = Op("({0} // 3600)", "the hour of {0}", 0.2)
_PAIRS = [Op("({0} + {1})", "{0} plus {1}", 1.4), Op("({0} - {1})", "{0} minus {1}", 3)]
_COMPARISONS = [Op(f"{{0}} {sign} {{1}}", f"{{0}} {sign} {{1}}", 2.2) for sign in (">", ">=")]
_EQUAL = Op("{0} == {1}", "{0} equals {1}", 2)
_AMOUNT = re.compile(r"[-+$€£]?[\d.,:/ -]*\d%?")  # or a date or time in digits
_UNKNOWN = UNKNOWN.giving(())


class Labels:
    def __init__(self, problem: Problem, examples: Sequence[int], places: Sequence[int] = ()):
        self.problem, self.examples = problem, examples
        self.outputs = tuple(problem.outputs[at] for at in examples)
        self.labels = [*dict.fromkeys(self.outputs)]
        self.probes = spaced(problem.unlabelled, 24)
        self.columns = problem.columns(places or problem.places, examples, self.probes)
        self.columns = [column for column in self.columns if max(map(len, column.values)) < 2000]
        self.dates = [date for c in self.columns for date in self._dates(c)]

    def rules(self) -> Iterator[Term]:
        """With only one label so far, these are the rules that would give another somewhere."""
        yield from self._maps()
        if len(self.labels) == len(self.outputs) or len(self.labels) > MAX_BANDS:
            return
        plain = [n for column in self.columns for n in self._numbers(column) if n.cost < 1]
        for number in self._measures(plain):
            yield from self._bands(number)
        if len(self.labels) <= 2:
            days = [day for date in self.dates for day in applied([dating.CALENDAR], date)]
            pairs = [*permutations(plain[:10], 2), *permutations(days[:4], 2)]
            yield from self._flags(
                [test for pair in pairs for test in applied(_COMPARISONS, *pair)]
            )
            for pair in combinations(self.columns[:10], 2):
                if any(map(str.__eq__, *(column.values + column.probed for column in pair))):
                    yield from self._flags(applied([_EQUAL], *pair))
            for column in self.columns:
                yield from self._flags(applied(self._word_tests(column), column))

    def _word_tests(self, column: Term) -> Iterator[Op]:
        cells = [cell for cell in column.values + column.probed if cell not in MISSING]
        is_amount = bool(cells) and all(map(_AMOUNT.fullmatch, cells))
        labels = [label for label in self.labels if label.lower() not in _YES_OR_NO]
        hints = " ".join([self.problem.target, *labels])
        others = [row[column.places[0]] for row in spaced(self.problem.unlabelled, 500)]
        return word_tests(column.values, others, hints, is_amount)

    def _flags(self, tests: list[Term]) -> Iterator[Term]:
        for test in tests:
            sides = dict(zip(test.values, self.outputs, strict=True))
            fits = tuple(map(sides.get, test.values)) == self.outputs
            if fits and len(sides) == len(self.labels):
                yes, no = (self._label(sides.get(side)) for side in (True, False))
                yield Term(BRANCH, (test, yes, no), self.outputs, test.cost)

    def _maps(self) -> Iterator[Term]:
        keys = [*self.columns, *(part for c in self.columns for part in applied(_PARTS, c))]
        keys += [part for date in self.dates for part in applied(_DATE_KEYS, date)]
        seen = set()
        for key in keys:
            table = dict(zip(key.values, self.outputs, strict=True))
            if tuple(map(table.get, key.values)) != self.outputs or not self._repeats(key):
                continue
            if (everywhere := (key.values, self.problem.sample.values(key))) in seen:
                continue
            seen.add(everywhere)
            # A code and its meaning often begin alike, as S and Southampton do.
            alike = all(str(k)[:1].lower() == v[:1].lower() for k, v in table.items())
            cost = 1.5 + key.cost - 2 * (alike and len(self.labels) > 1)
            words = "what the examples give for {0}"
            op = Op("look_up({0}, {1})", words, 0, table, role="map")
            yield Term(op, (key,), self.outputs, cost + KEY * len(table))
            [(usual, count)] = Counter(table.values()).most_common(1)
            listed = {known: label for known, label in table.items() if label != usual}
            if count > 2 and listed:
                op = Op("{1}.get({0}, {2})", words + ", or else {2}", 0, listed, usual, role="map")
                yield Term(op, (key,), self.outputs, cost + 1.5 + KEY * len(listed))

    def _repeats(self, key: Term) -> bool:
        """Whether `key` has few enough values that typing one answer for each would pay."""
        if len(set(key.probed)) > 20:
            return False
        values = [*key.values, *self.problem.sample.values(key)]
        return len(set(values)) <= min(MAX_KEYS, 0.7 * len(values))

    def _bands(self, number: Term) -> Iterator[Term]:
        """The likeliest limits, and then each other place at which one of them could be."""
        points = sorted(set(zip(number.values, self.outputs, strict=True)))
        runs = [(label, [x for x, _ in run]) for label, run in groupby(points, lambda p: p[1])]
        if len(dict(points)) < len(points) or len(runs) > len(self.labels) + (len(points) > 4):
            return
        known = (value for value in self.problem.sample.values(number) if value is not None)
        values = sorted([*number.values, *known])
        gaps = [self._limits(number, values, a[-1], b[0]) for (_, a), (_, b) in pairwise(runs)]
        if not all(gaps):
            return
        labels = [self._label(label) for label, _ in runs]
        best = [tests[0] for tests in gaps]
        base = 1.8 + number.cost + 1.5 * (len(runs) > len(self.labels))
        for at, tests in enumerate(gaps):
            for test in tests[bool(at) :]:
                yield self._banded([*best[:at], test, *best[at + 1 :]], labels, base)
        if len(self.labels) == 2 and _is_yes_or_no(*self.labels):
            return
        base += FURTHER_BAND * bool(gaps)
        # A band that is called medium has another beyond it.
        under, over = (base - 2 * bool(gaps and _MIDDLE.search(runs[at][0])) for at in (0, -1))
        for test in self._limits(number, values, values[0], points[0][0]):
            yield self._banded([test, *best], [_UNKNOWN, *labels], under)
        for test in self._limits(number, values, points[-1][0], values[-1]):
            yield self._banded([*best, test], [*labels, _UNKNOWN], over)

    def _banded(self, tests: list[Term], labels: list[Term], base: float) -> Term:
        rule = labels[0]
        for test, label in zip(tests, labels[1:], strict=True):
            rule = BRANCH.giving(self.outputs, test, label, rule)
        return replace(rule, cost=base + sum(test.op.cost for test in tests))

    def _limits(
        self, number: Term, values: list[Decimal], low: Decimal, high: Decimal
    ) -> list[Term]:
        """Tests that fail at `low` and hold at `high`, roundest first. No two split alike."""
        if low >= high:
            return []
        text = " ".join([self.problem.target, *self.labels])
        stated = {Decimal(found) for found in re.findall(r"\d{1,15}(?:\.\d{1,9})?", text)}
        limits = {low, high, Decimal(0), *map(Decimal, _USUAL_LIMITS | _AGES), *stated}
        for top in {high - low, abs(high), abs(low)} - {0}:
            for step in (Decimal(1).scaleb(top.adjusted() - finer) for finer in range(2)):
                limits |= {(end // step + n) * step for end in (low, high) for n in range(-10, 11)}
        splits: dict[int, Term] = {}
        costs = {limit: _roundness(limit, values) for limit in limits if low <= limit <= high}
        costs |= {limit: -1 for limit in stated & costs.keys() if limit > 1}
        for limit in sorted(costs, key=lambda limit: (costs[limit], limit)):
            plain = int(limit) if limit == int(limit) else limit.normalize()
            for sign, end, split in ((">=", low, bisect_left), (">", high, bisect_right)):
                if limit != end:
                    below = (split(values, limit) + 1) / (len(values) + 2)
                    cost = costs[limit] + 0.1 * (sign == ">") + rarity(below)
                    op = Op(f"{{0}} {sign} {{1}}", f"{{0}} {sign} {{1}}", cost, plain, role="limit")
                    splits.setdefault(split(values, limit), applied([op], number)[0])
        return sorted(splits.values(), key=lambda test: test.op.cost)[:40]

    def _measures(self, plain: list[Term]) -> Iterator[Term]:
        """The numbers that a band may be on."""
        for column in self.columns:
            if not any(date.places == column.places for date in self.dates):
                yield from self._numbers(column)
            for time in readings.times(column)[:2]:
                yield from applied([_HOUR] * (time.cost < 1), time)
        yield from (part for date in self.dates for part in applied(_DATE_NUMBERS, date))
        for pair in combinations(plain[:8], 2):
            yield from (
                replace(term, cost=term.op.cost + log(term.places[-1] - term.places[0]))
                for term in applied(_PAIRS, *pair)
            )

    def _numbers(self, column: Term) -> list[Term]:
        found = [term for term in readings.numbers(column) if term.op.role != "or zero"]
        found = sorted(found, key=lambda term: term.cost)[:1]
        return [replace(term, cost=1.5 * (term.cost - 0.6)) for term in found]

    def _dates(self, column: Term) -> list[Term]:
        dates = dating.dates_in([column], len(self.probes))
        whole = [date for date in dates if date.cost < 1 and len(date.values[0]) == 3]
        return sorted(whole, key=lambda date: date.probed.count(None))[:1]

    def _label(self, text: str | None) -> Term:
        return _UNKNOWN if text is None else constant(text, count=self.outputs.count(text))


def are_labels(outputs: Values, inputs: Sequence[Sequence[str]]) -> bool:
    """Whether there are few different answers, and words among them that their inputs lack."""
    answers = {output.lower() for output in outputs} - {""}
    foreign = {
        y.lower()
        for y, row in zip(outputs, inputs, strict=True)
        if re.fullmatch(r"[^\W\d]{2,}(?:[- ][^\W\d]+)*", y)
        and (y.lower() in _YES_OR_NO or y.lower()[:3] not in " ".join(row).lower())
    }
    return len(answers) <= len(outputs) / 2 + 0.5 and foreign == answers


def _roundness(limit: Decimal, values: list[Decimal]) -> float:
    """The cost of a limit: little if it has few digits, or is coarse beside the values' spread."""
    if not limit:
        return -0.2
    _, digits, exponent = limit.normalize().as_tuple()
    half = 0.4 * (digits[-1] == 5)
    spread = float(values[-1] - values[0]) or 1
    fineness = log10(spread) - int(exponent) - 0.5
    cost = 0.6 + DIGIT * max(min(len(digits) - 1, fineness) - half, 0) - 0.4 * (digits == (1,))
    usual = _USUAL_LIMITS | (_AGES if values[0] >= 0 and values[-1] < 125 else {})
    return min(cost, usual.get(int(limit), cost)) if limit == int(limit) else cost


def _is_yes_or_no(*labels: str) -> bool:
    """Whether the labels leave room for no third, as "late" and "not late" do."""
    short, long = (pick((label.lower() for label in labels), key=len) for pick in (min, max))
    return {short, long} <= _YES_OR_NO or (short != long and long.endswith(short))
