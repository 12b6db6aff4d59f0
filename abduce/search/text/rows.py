"""Rows to try rules on, and the few among them that show all their variety."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count, cycle, pairwise

from abduce.search.text.primitives.strings import CLASSES, outline
from abduce.search.text.term import UNKNOWN, Column, Term, Values, results

Row = tuple[str, ...]

# What an outline may ignore: nothing, the length of a number, and that of a phrase as well.
EXACT, AMOUNTS = "", "(?<=9)(9+|,999|[.]9+)"
PHRASES = AMOUNTS + "|(?<=a)[-.'’ ]+a"
MAX_CHARACTERS = 300


class Rows:
    """Runs terms on all its rows. A part that several terms share is run once."""

    def __init__(self, rows: Sequence[Row]):
        self.rows = rows
        self._known: dict[str, Values] = {}

    def values(self, term: Term) -> Values:
        """What `term` gives on each row, None where it fails."""
        if term.key not in self._known:
            self._known[term.key] = self._run(term)
        return self._known[term.key]

    def _run(self, term: Term) -> Values:
        op = term.op
        if isinstance(op, Column):
            return tuple([row[op.place] for row in self.rows])
        if not term.operands:
            return (None if op is UNKNOWN else op.constants[0],) * len(self.rows)
        first, *rest = operands = [self.values(operand) for operand in term.operands]
        if not rest and isinstance(term.operands[0].op, Column):
            distinct = tuple(dict.fromkeys(first))
            return tuple(map(dict(zip(distinct, results(op, [distinct]), strict=True)).get, first))
        return results(op, operands)


def varied(rows: Sequence[Sequence[str]], most: int) -> list[int]:
    """The indices of up to `most` rows, with as many different outlines as there are."""
    seen: dict[Values, Iterator[int]] = defaultdict(count)
    turns = [next(seen[tuple(outline(cell[:200], AMOUNTS) for cell in row)]) for row in rows]
    return sorted(range(len(rows)), key=turns.__getitem__)[:most]


def covering(rows: Sequence[Row], places: Sequence[int], most: int) -> list[Row]:
    """Up to `most` rows that between them have every trait of these columns, then typical ones."""
    left: set[object] = set()
    bearers = {}
    for row in rows:
        if not (own := _traits(row, places)) <= left:
            left |= own
            bearers[row] = own
    chosen: list[Row] = []
    while left and len(chosen) < most * 3 // 4:
        chosen.append(max(bearers, key=lambda row: len(bearers[row] & left)))
        left -= bearers.pop(chosen[-1])
    return [*dict.fromkeys([*chosen, *spaced(rows, most // 4)])]


def spaced(rows: Sequence[Row], most: int) -> Sequence[Row]:
    return rows[:: -(-len(rows) // most) or 1]


def novelty(rows: Sequence[Row], examples: Sequence[Row], places: Sequence[int]) -> list[float]:
    """For each row, how much it shows that no example does. Common traits count for more."""
    shown = set().union(*(_traits(row, places) for row in examples))
    new = [_traits(row, places) - shown for row in rows]
    counts = Counter(trait for own in new for trait in own)
    return [round(sum((counts[trait] / len(rows)) ** 0.5 for trait in own), 6) for own in new]


def imagined(row: Row) -> list[Row]:
    """Rows like `row`, on which rules that agree on the given inputs may part."""

    def renumbered(cell: str, *numbers: str) -> str:
        supply = cycle(numbers)
        return re.sub(r"(?<!\d)\d{1,2}(?!\d)|\d(?!\d)", lambda _: next(supply), cell)

    numbers = (("01", "02", "03"), ("9", "8", "47"), ("10", "00", "00"), ("28",), ("-7",))
    edits = {r"\w\w+": r"\g<0>xY", r"\w\b": r"\g<0> Zed", r"\d+": "7654300", ".+": "01/02/47"}
    edited = [tuple(re.sub(old, new, cell, count=1) for cell in row) for old, new in edits.items()]
    return edited + [tuple(renumbered(cell, *some) for cell in row) for some in numbers]


def _traits(row: Row, places: Sequence[int]) -> set[object]:
    return set().union(*(_cell_traits(row[place][:MAX_CHARACTERS], place) for place in places))


@lru_cache(maxsize=2**13)
def _cell_traits(cell: str, place: int) -> frozenset[object]:
    """What tells rules apart: which marks there are and where, and how large the numbers are."""
    traits: set[object] = set()
    for at, run in enumerate(re.findall(r"\d{1,18}", cell)[:5]):
        size = sum(int(run) > limit for limit in (0, 12, 29, 68))
        traits |= {
            (place, at, len(run), size, run[0] == "0"),
            (place, at, len(run), run[-1] == "5"),
        }
    return _layout_traits(re.sub("aa+", "a", cell.translate(CLASSES)), place) | traits


@lru_cache(maxsize=2**13)
def _layout_traits(classes: str, place: int) -> frozenset[object]:
    runs = re.sub("AA+", "B", re.sub("9+", "9", classes))
    counts = ((mark, min(runs.count(mark), 4)) for mark in set(runs) - set("AaB"))
    return frozenset((place, trait) for trait in [*pairwise(["start", *runs, "end"]), *counts])
