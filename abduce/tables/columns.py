"""Which columns an answer is made from, judged on this machine before anything is sent."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import permutations, repeat
from operator import add, mul, sub, truediv

from abduce.tables.report import Example

MAX_COMPARED = 12
MAX_CHARACTERS = 400
MAX_PAIRED = 200
PIECE = 3
"""Shorter pieces of text are shared by chance."""


def likeliest(examples: Sequence[Example], most: int) -> list[int]:
    """Up to `most` columns, in the table's order: those most like the answers."""
    pairs = _pairs(examples)

    def merit(column: int) -> tuple[int, ...]:
        own = [(cells[column], output) for cells, output in pairs]
        holds_all = all(output and output in cell for cell, output in own)
        shared = sum(len(_shared(*pair)) for pair in own)
        return column in operands, holds_all, shared, sum(_has_letters_of(*pair) for pair in own)

    held = [at for at in range(len(examples[0].cells)) if any(e.cells[at] for e in examples)]
    if len(held) <= most:
        return held
    operands = _operands(examples[:MAX_COMPARED])
    return sorted(sorted(held, key=merit, reverse=True)[:most])


def evident(examples: Sequence[Example]) -> list[int]:
    """The fewest columns that account for the answers' text. Empty if none plainly does."""
    pairs = _pairs(examples)
    # Of two columns that explain as much, the shorter gives less away.
    columns = sorted(range(len(pairs[0][0])), key=lambda at: sum(len(c[at]) for c, _ in pairs))
    covered: list[set[int]] = [set() for _ in pairs]
    chosen: list[int] = []
    while True:
        gains = {
            at: [_shared(c[at], y) - done for (c, y), done in zip(pairs, covered, strict=True)]
            for at in columns
        }
        steady = [at for at in columns if sum(map(bool, gains[at])) > len(pairs) / 2]
        if not steady:
            break
        chosen.append(max(steady, key=lambda at: sum(map(len, gains[at]))))
        covered = [done | more for done, more in zip(covered, gains[chosen[-1]], strict=True)]
    scrambled = (at for at in columns if all(_has_letters_of(c[at], y) for c, y in pairs))
    return sorted(chosen) or [*scrambled][:1]


def _operands(examples: Sequence[Example]) -> set[int]:
    """Columns whose numbers give the answers, to within rounding: they share no text with them.

    One column may be scaled or shifted; two may be added, subtracted, multiplied or divided.
    """
    if not (answers := _numbers(item.output for item in examples)):
        return set()
    cells = enumerate(zip(*(item.cells for item in examples), strict=True))
    numeric = {at: numbers for at, own in cells if (numbers := _numbers(own))}
    top = max(range(len(answers)), key=lambda at: abs(answers[at]))

    def gives(operation: Callable[[float, float], float], *columns: Iterable[float]) -> bool:
        made = zip(map(operation, *columns), answers, strict=False)
        try:
            return all(math.isclose(*pair, rel_tol=0.005, abs_tol=0.005) for pair in made)
        except ZeroDivisionError:
            return False

    found = {
        at
        for at, own in numeric.items()
        if gives(add, own, repeat(answers[top] - own[top]))
        or (own[top] and gives(mul, own, repeat(answers[top] / own[top])))
    }
    for pair in permutations([*numeric][:MAX_PAIRED], 2):
        if any(gives(op, *map(numeric.__getitem__, pair)) for op in (add, sub, mul, truediv)):
            found.update(pair)
    return found


def _numbers(texts: Iterable[str]) -> list[float]:
    """Empty unless every text has one."""
    try:
        return [float(re.sub(r"[^\w.-]", "", text)) for text in texts]
    except ValueError:
        return []


def _pairs(examples: Sequence[Example]) -> list[tuple[list[str], str]]:
    def plain(text: str) -> str:
        letters = unicodedata.normalize("NFKD", text[:MAX_CHARACTERS].casefold())
        return " ".join(re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", letters)))

    return [([*map(plain, item.cells)], plain(item.output)) for item in examples[:MAX_COMPARED]]


def _shared(cell: str, output: str) -> set[int]:
    """The places in `output` of pieces that `cell` has too, and of initials of its words."""
    places: set[int] = set()
    for start in range(len(output) - PIECE + 1):
        if " " not in (piece := output[start : start + PIECE]) and piece in cell:
            places.update(range(start, start + PIECE))
    initials = {word[0] for word in cell.split() if word[0].isalpha()}
    for word in re.finditer(r"\w+", output):
        if len(word[0]) <= PIECE and word[0][0] in initials:
            places.update(at for at in range(*word.span()) if output[at] in initials)
    return places


def _has_letters_of(cell: str, output: str) -> bool:
    """Digits do not count: any long number holds those of a short one."""
    letters = Counter(filter(str.isalpha, output))
    return letters.total() > 1 and letters <= Counter(cell)
