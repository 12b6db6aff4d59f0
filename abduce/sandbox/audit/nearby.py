"""Inputs that a program was not shown, made from those that it was."""

import json
import random
import re
import string
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from abduce.tasks import Value

Path: TypeAlias = tuple[int | str, ...]

_CLASSES = (string.digits, string.ascii_lowercase, string.ascii_uppercase)
_ROTATED = str.maketrans("".join(_CLASSES), "".join(own[7:] + own[:7] for own in _CLASSES))


def leaves(value: Value, path: Path = ()) -> Iterator[tuple[Path, Value]]:
    if isinstance(value, list | dict):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, step))
    else:
        yield path, value


def replaced(value: Value, path: Path, leaf: Value) -> Value:
    if not path:
        return leaf
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], leaf)
    return copy


def neighbours(value: Value, count: int, alphabet: str) -> list[Value]:
    """`value` with one character or number changed, each time in another place.

    Every other change keeps to `alphabet`, since a rule may accept no other characters.
    """
    chance = random.Random(json.dumps(value))
    places: list[tuple[Path, Value, int]] = []
    for path, leaf in leaves(value):
        if isinstance(leaf, str):
            inside = [at for at, char in enumerate(leaf) if char.isalnum()] or range(len(leaf))
            places += [(path, leaf, at) for at in inside]
        elif leaf is not None:
            places.append((path, leaf, 0))
    chance.shuffle(places)
    found = []
    for turn in range(count if places else 0):
        path, leaf, at = places[turn % len(places)]
        if isinstance(leaf, str):
            new = chance.choice(_alike(leaf[at], alphabet, keep_to_it=chance.random() < 0.5))
            leaf = leaf[:at] + new + leaf[at + 1 :]
        elif isinstance(leaf, bool):
            leaf = not leaf
        elif path and leaf in range(10):  # It may be a grid's colour.
            leaf = (leaf + chance.randrange(1, 10)) % 10
        else:
            leaf = chance.choice([leaf + turn + 1, leaf * (turn + 2) or 1, leaf - turn // 2 - 1])
        found.append(replaced(value, path, leaf))
    return found


def stranger(value: Value) -> Value:
    """An input of the same form that has nothing else in common with `value`."""
    if isinstance(value, str):
        return "qz" + value.translate(_ROTATED) + "zq" * 9
    if isinstance(value, dict):
        return {name: stranger(item) for name, item in value.items()}
    if isinstance(value, list):
        is_row = all(isinstance(item, str) for item in value)
        return [*map(stranger, value if is_row else value + value[:1])]
    return value if value is None else (value + 7) % 10 if value in range(10) else value * 7 + 1009


def swapped(value: Value, constants: Sequence[Value]) -> Iterator[Value]:
    """`value` with a constant that it holds replaced by each other one, as a table's keys vary."""
    for path, leaf in leaves(value):
        if put := _slot(leaf, constants):
            for constant in constants:
                if isinstance(constant, str) == isinstance(leaf, str) or isinstance(leaf, str):
                    yield replaced(value, path, put(constant))


def _slot(leaf: Value, constants: Sequence[Value]) -> Callable[[Value], Value] | None:
    if not isinstance(leaf, str):
        return (lambda constant: constant) if leaf in constants else None
    held = [text for text in map(str, constants) if text.lower() in leaf.lower()]
    if not (found := held and re.search(re.escape(max(held, key=len)), leaf, re.IGNORECASE)):
        return None
    return lambda constant: f"{leaf[: found.start()]}{constant}{leaf[found.end() :]}"


def _alike(char: str, alphabet: str, *, keep_to_it: bool) -> str:
    """The characters that may stand in for `char`."""
    same_class = next((own for own in _CLASSES if char in own), "")
    seen = "".join(other for other in alphabet if other in same_class or not same_class)
    choices = [seen, same_class] if keep_to_it else [same_class, seen]
    return next(filter(None, (own.replace(char, "") for own in choices)), "x")
