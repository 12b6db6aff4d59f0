"""Primitives on text."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate


class _Classes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char, category = chr(code), unicodedata.category(chr(code))
        other = "a" if category[0] in "LM" else "9" if category == "Nd" else char
        return self.setdefault(code, "A" if category == "Lu" else other)


CLASSES = _Classes()
NO_NUMBER = str.maketrans("", "", "0123456789.,")
TITLES = re.compile(
    r"^(?:(?:mrs?|ms|miss|mx|dr|prof|rev|sir|hon)\b\.? *)+"
    r"|(?:,? +(?:jr|sr|ii|iii|iv|ph\.?d|m\.?d|esq|mba|dds|cpa)\b\.?)+(?=,|$)",
    re.IGNORECASE,
)


def characters(text: str) -> Sequence[str]:
    """The characters of `text` as a reader counts them: each with its combining marks."""
    if text.isascii():
        return text
    starts = [at for at, char in enumerate(text) if not at or unicodedata.category(char)[0] != "M"]
    return [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]


@lru_cache(maxsize=256)
def spans(text: str, shape: str) -> list[tuple[int, int]]:
    """Where `shape` matches: a regex in which A is any capital, a any other letter, 9 any digit."""
    if len(chars := characters(text)) == len(text):
        return [match.span() for match in re.finditer(shape, text.translate(CLASSES))]
    places = [0, *accumulate(map(len, chars))]
    bare = "".join(char[0] for char in chars).translate(CLASSES)
    return [(places[match.start()], places[match.end()]) for match in re.finditer(shape, bare)]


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


def cut(text: str, start: int, stop: int | None = None) -> str:
    return text[start:stop] if text.isascii() else "".join(characters(text)[start:stop])


def head(text: str, length: int) -> str:
    if len(chars := characters(text)) < length:
        raise ValueError(f"fewer than {length} characters")
    return "".join(chars[:length])


def tail(text: str, length: int) -> str:
    return head(cut(text, -length), length)


def rewritten(text: str, shape: str, change: Callable[[str], str]) -> str:
    """`text` with each part that has `shape` changed."""
    pieces, done = [], 0
    for start, end in spans(text, shape):
        pieces += [text[done:start], change(text[start:end])]
        done = end
    return "".join(pieces) + text[done:]


def title(text: str) -> str:
    """Like `str.title`, which would begin a new word after a combining mark."""
    return text.title() if text.isascii() else rewritten(text, "[Aa]+", str.capitalize)


def masked(text: str, shape: str, fill: str, first: int, last: int) -> str:
    """`fill` for each character that has `shape`, but for the `first` and `last` few."""
    count = len(spans(text, shape))
    hidden = (first <= at < count - last for at in range(count))
    return rewritten(text, shape, lambda char: fill if next(hidden) else char)


def finds(reader: Callable[..., object], *arguments: object) -> bool:
    try:
        reader(*arguments)
    except (ValueError, IndexError):
        return False
    return True


@lru_cache(maxsize=4096)
def _outline(classes: str, ignored: str) -> str:
    return re.sub(ignored, "", re.sub("[Aa]+", "a", classes))


def outline(text: str, ignored: str) -> str:
    """`text` with each run of letters as a and each digit as 9, less what is `ignored`."""
    return _outline(text.translate(CLASSES), ignored)
