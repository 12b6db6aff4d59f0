"""Primitives on text."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from urllib.parse import unquote, urlsplit

from abduce.search.guard import is_missing


class _Classes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char, category = chr(code), unicodedata.category(chr(code))
        other = "a" if category[0] in "LM" else "9" if category == "Nd" else char
        return self.setdefault(code, "A" if category == "Lu" else other)


CLASSES = _Classes()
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


def between(text: str, left: str, right: str) -> str:
    """What stands between the first `right` that follows a `left`, and the `left` nearest to it."""
    end = text.index(right, text.index(left) + len(left))
    return text[text.rindex(left, 0, end) + len(left) : end]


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
    except (ValueError, IndexError, ArithmeticError):
        return False
    return True


def atoms(text: str) -> list[str]:
    """The words in small letters, and the numbers without leading zeros."""
    return re.findall(r"[^\W\d_]+|[1-9]\d*", text.lower())


def unit_of(text: str) -> str:
    """What stands beside the number in `text`, such as "kg" or "$"."""
    return re.sub(r"[-+−\d.,()\s]", "", text)


def unknown() -> str:
    raise ValueError("no example shows what to write here")


def look_up(key: object, table: dict[object, str]) -> str:
    if key not in table:
        raise ValueError(f"no example has {key!r}")
    return table[key]


def items(text: str, mark: str) -> list[str]:
    """The parts between `mark`s that are not blank."""
    return [part.strip() for part in text.split(mark) if part.strip()]


def labelled(text: str, label: str) -> str:
    """The value of `label` in a URL, a log line or JSON: after its = or :, less any quotes."""
    value = r"""(?:"([^"]*)"|'([^']*)'|([^\s&;,#)\]}]*))"""
    found = re.findall(rf"""(?<![\w-]){re.escape(label)}["']?(?:=|: ?){value}""", text)
    return "".join(found[0])


def quoted(text: str) -> list[str]:
    """What stands in quotes of either kind."""
    return [one or two for one, two in re.findall(r"""'([^']*)'(?!\w)|"([^"]*)\"""", text)]


def host(url: str) -> str:
    if not (name := urlsplit(url if "//" in url else "//" + url).hostname):
        raise ValueError("no host")
    return name


def first_filled(*cells: str) -> str:
    return next((cell for cell in cells if not is_missing(cell)), "")


def groups(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(0, len(text), size)]


def without_entities(text: str) -> str:
    """Only whole entities count, so that the "&copy=1" of a URL stays as it is."""
    return re.sub(r"&#?\w+;", lambda found: html.unescape(found[0]), text)


def without_percents(text: str) -> str:
    return unquote(text, errors="strict")


def unescaped(text: str) -> str:
    r"""`text` with escapes such as \xe9 and \u00e9 as the characters that they stand for."""
    escape = r"\\(?:x([0-9a-fA-F]{2})|u(?![dD][89a-fA-F])([0-9a-fA-F]{4})|([\\'\"/]))"
    return re.sub(escape, lambda found: found[3] or chr(int(found[1] or found[2], 16)), text)


def headline(text: str) -> str:
    """Title case, in which small words stay small unless they come first."""
    small = "a an and as at but by for in nor of on or the to"
    first, *rest = text.lower().split(" ")
    return " ".join(
        [first.capitalize(), *(w if w in small.split() else w.capitalize() for w in rest)]
    )


@lru_cache(maxsize=4096)
def _outline(classes: str, ignored: str) -> str:
    return re.sub(ignored, "", re.sub("[Aa]+", "a", classes))


def outline(text: str, ignored: str) -> str:
    """`text` with each run of letters as a and each digit as 9, less what is `ignored`."""
    return _outline(text.translate(CLASSES), ignored)
