"""Which columns an answer is made from, judged on this machine before anything is sent."""

import ast
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from abduce.tables.report import Example

MAX_COMPARED = 12
MAX_CHARACTERS = 400
PIECE = 3
"""Shorter pieces of text are shared by chance."""


def read_by(programs: Iterable[str]) -> list[int]:
    """The cells of its row that a program of the built-in search reads."""
    places: set[int] = set()
    for node in (node for program in programs for node in ast.walk(ast.parse(program))):
        match node:
            case ast.Subscript(value=ast.Name(id="row"), slice=ast.Constant(value=int(place))):
                places.add(place)
    return sorted(places)


def likeliest(examples: Sequence[Example], most: int) -> list[int]:
    """Up to `most` columns, in the table's order: those most like the answers."""
    pairs = _pairs(examples)

    def merit(column: int) -> tuple[int, int]:
        shared = sum(len(_shared(cells[column], output)) for cells, output in pairs)
        return shared, sum(_has_letters_of(cells[column], output) for cells, output in pairs)

    held = [at for at in range(len(examples[0].cells)) if any(e.cells[at] for e in examples)]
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
