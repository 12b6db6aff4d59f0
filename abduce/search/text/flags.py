"""The tests on a column's words that a flag may stand for, priced by the table's own rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from math import log

from abduce.search.guard import MISSING
from abduce.search.text.term import Op

MAX_CATEGORIES = 30
MAX_WORDS = 25
NAMED = 2.5
"""How much cheaper a test is when the answers' header or a label names what it looks for."""
_WORD = re.compile(r"[^\W\d_]{2,}")
_FIXED = [
    Op("any(map(str.isdigit, {0}))", "{0} has a digit", 2.8),
    Op("any(map(str.isalpha, {0}))", "{0} has a letter", 2.8),
    Op("len({0}.split()) > 1", "{0} has several words", 2.8),
    Op("{0}.isupper()", "{0} is in capitals", 3.2),
]


def rarity(share: float) -> float:
    """A test that sets hardly any rows apart is less likely to be meant."""
    return -log(4 * share * (1 - share)) / 2


def word_tests(
    shown: Sequence[str], others: Sequence[str], hints: str, is_amount: bool
) -> Iterator[Op]:
    """Tests for a column with these cells in the examples and elsewhere.

    `hints` holds the words of the answers' header and of the labels.
    """
    cells = [cell[:300] for cell in (*shown, *others)]
    counts, wanted = Counter(cells), _WORD.findall(hints.lower())

    def priced(
        code: str, words: str, base: float, found: Counter[str], own: set[str]
    ) -> Iterator[Op]:
        named = {text for text in found if _is_named(text, wanted)}
        for rank, (text, count) in enumerate(found.most_common()):
            if count < len(cells) and (
                text in named or (count > 1 and (rank < MAX_WORDS or text in own))
            ):
                cost = base + rarity((count + 1) / (len(cells) + 2)) + 0.4 * log(rank + 1)
                yield Op(code, words, min(cost, base + 1) - NAMED if text in named else cost, text)

    def counted(form: str) -> tuple[Counter[str], set[str]]:
        found: Counter[str] = Counter()
        for cell, count in counts.items():
            found.update(dict.fromkeys(re.findall(form, cell), count))
        return found, {text for cell in shown for text in re.findall(form, cell[:300])}

    if any(cell in MISSING for cell in (shown if is_amount else counts)):
        yield Op("is_missing({0})", "{0} is missing", 1.0)
    is_category = len(counts) <= min(MAX_CATEGORIES, 0.7 * len(cells))
    if is_category:
        yield from priced("{0} == {1}", "{0} is {1}", 1.6 + is_amount, counts, set(shown))
    if is_amount:
        return
    extra = 1.2 * is_category
    yield from _FIXED
    yield from priced("{1} in {0}", "{0} contains {1}", 1.9 + extra, *counted(r"[^\w\s]"))
    yield from priced("{1} in {0}", "{0} contains {1}", 2.0 + extra, *counted(_WORD.pattern))
    for size, cost in ((1, 3.2), (2, 3.2), (3, 2.8), (4, 3.2)):
        form = f"^.{{{size}}}"
        yield from priced(
            "{0}.startswith({1})", "{0} starts with {1}", cost + extra, *counted(form)
        )
    yield from priced("{0}.endswith({1})", "{0} ends with {1}", 2.6 + extra, *counted(r"\W\w+$"))
    for text, count in counted(_WORD.pattern)[0].items():
        if text != text.lower() and count > 1 and _is_named(text, wanted):
            yield Op(
                "{1} in {0}.lower()", "{0} contains {1} in any case", 3.2 - NAMED, text.lower()
            )


def _is_named(text: str, wanted: list[str]) -> bool:
    """Whether `text` is one of the `wanted` words, or is short for one, as Intl is."""
    letters = re.sub(r"\W", "", text.lower())
    return len(letters) > 2 and any(
        letters.startswith(word)
        if len(word) <= len(letters) and len(word) > 2
        else word[:3] == letters[:3] and re.match(".*".join(letters), word)
        for word in wanted
    )
