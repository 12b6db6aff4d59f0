"""Primitives on text."""

import re
import unicodedata
from functools import lru_cache


class _Classes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char, category = chr(code), unicodedata.category(chr(code))
        other = "a" if category[0] in "LM" else "9" if category == "Nd" else char
        return self.setdefault(code, "A" if category == "Lu" else other)


CLASSES = _Classes()
NO_NUMBER = str.maketrans("", "", "0123456789.,")


@lru_cache(maxsize=256)
def spans(text: str, shape: str) -> list[tuple[int, int]]:
    """Where `shape` matches: a regex in which A is any capital, a any other letter, 9 any digit."""
    return [match.span() for match in re.finditer(shape, text.translate(CLASSES))]


def tokens(text: str, shape: str) -> list[str]:
    return [text[start:end] for start, end in spans(text, shape)]


def before(text: str, mark: str, nth: int) -> str:
    """The text before the nth `mark`, counted from 0, or from the end if negative."""
    parts = text.split(mark)
    if not -len(parts) < nth < len(parts) - 1:
        raise ValueError(f"too few {mark!r}")
    return mark.join(parts[: nth if nth < 0 else nth + 1])


def after(text: str, mark: str, nth: int) -> str:
    """The text after the nth `mark`, counted from 0, or from the end if negative."""
    return text[len(before(text, mark, nth)) + len(mark) :]


def head(text: str, length: int) -> str:
    if len(text) < length:
        raise ValueError(f"fewer than {length} characters")
    return text[:length]


@lru_cache(maxsize=4096)
def _outline(classes: str, ignored: str) -> str:
    return re.sub(ignored, "", re.sub("[Aa]+", "a", classes))


def outline(text: str, ignored: str) -> str:
    """`text` with each run of letters as a and each digit as 9, less what is `ignored`."""
    return _outline(text.translate(CLASSES), ignored)
