"""A model's look-up lists what it thought of, and gives every other row a default.

That looks like an answer. But a row that got the default gets it again when it is disguised so
that no table can hold it. Where no example behaves so, a row that does is doubtful.
"""

_IN_OTHER_LETTERS = """
_PLAIN = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_RARE = "".join(map(chr, range(0x10400, 0x10400 + 26)))  # Deseret, which has small letters too
_HIDE = str.maketrans(_PLAIN + _PLAIN.lower(), _RARE + _RARE.lower())
_SHOW = str.maketrans(_RARE + _RARE.lower(), _PLAIN + _PLAIN.lower())


def _disguised(text):
    return text.translate(_HIDE)


def _undisguised(text):
    return text.translate(_SHOW)
"""
_WITH_LONGER_NUMBERS = """
import re as _re

_NUMBER = _re.compile("([0-9]+)")


def _disguised(text):
    return "".join(part + "7919" * part.isdigit() for part in _NUMBER.split(text))


def _undisguised(text):
    return text.replace("7919", "")
"""
_CHECK = """

def familiar(value, answer):
    disguised = _disguised(value) if isinstance(value, str) else [*map(_disguised, value)]
    try:
        return _undisguised(str({function}(disguised))).lower() != answer.lower()
    except Exception:
        return True
"""


def avoiding_fallbacks(program: str, function: str) -> list[str]:
    """Checks that hold on a row whose answer depends on its very words, or on its very numbers."""
    check = _CHECK.format(function=function)
    return [f"{program}\n{way}{check}" for way in (_IN_OTHER_LETTERS, _WITH_LONGER_NUMBERS)]
