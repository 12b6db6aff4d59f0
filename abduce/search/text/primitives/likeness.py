"""Primitives by which an input or an answer is compared with the examples."""

import re
from functools import lru_cache

from abduce.search.text.primitives.strings import CLASSES


def outline(text: str) -> str:
    """`text` with each run of letters as a, and each number as 9: "Flat 12b" is "a 9a"."""
    return _collapsed(text.translate(CLASSES))


@lru_cache(maxsize=65536)
def _collapsed(classes: str) -> str:
    return re.sub("9+(?:,999)*", "9", re.sub("[Aa]+", "a", classes))
