"""Rows made from the examples, on which a plain form is likeliest to go wrong without an error."""

import re
import unicodedata
from collections.abc import Sequence

from abduce.search.text.rows import Row, imagined

_ACCENTS = str.maketrans("aeiouAEIOUBCDJMS", "àéîöüÀÉÎÖÜΒÇĐЖМŠ")
_NUMBER = r"\d+(?:[.,]\d+)*"
_ACCENTED_LETTERS = (r"[^\W\d_]", r"\b[^\W\d_]", r"[^\W\d_]\b")
"""Every letter, the first of each word, and the last."""
_EDITS = [
    ("(?s).+", ""),
    ("(?s)(?<=^.).*", ""),
    ("(?s)^.|.$", ""),
    (r"\W", ""),
    (r"\W", r"\g<0>\g<0>"),
    ("(?s).+", r" \g<0> \g<0>"),
    ("(?s).+", r"(\g<0>)"),
    (r"\w\b", r"\g<0>_\n"),
    *((_NUMBER, number) for number in ("0", "2.5", "0.125", "-0.001", "1,234.5", "1e3", "1 2")),
]


def awkward(examples: Sequence[Row]) -> list[Row]:
    made = []
    for row in examples[:3]:
        made += [*imagined(row), tuple(cell.translate(_ACCENTS) for cell in row)]
        made += [tuple(re.sub(old, new, cell) for cell in row) for old, new in _EDITS]
    return [*dict.fromkeys(made)]


def with_loose_accents(examples: Sequence[Row]) -> list[Row]:
    """Letters followed by an accent of their own, which a plain form counts as a character."""
    marked = r"\g<0>" + unicodedata.lookup("COMBINING ACUTE ACCENT")
    return [
        tuple(re.sub(letters, marked, cell) for cell in row)
        for row in examples[:3]
        for letters in _ACCENTED_LETTERS
    ]
