"""The operations that are tried from the input up."""

from collections.abc import Iterator, Sequence
from typing import Any

from abduce.search.value.term import FIELD, Op, Term, constant
from abduce.tasks import Value

MAX_KEYS = 60
SEPARATORS = (", ", ",", " ", "\n", "; ", ";", ":", "/", "|", "-", ".", "=", "&", "_", "@")

COMMON = [
    REVERSED := Op("numbers", 2, "_0[::-1]", "{0} reversed"),
    Op("list", 4, "_0[::-1]", "{0} reversed"),
    Op("list", 2, "len(_0)", "the length of {0}"),
    Op("plain", 2, "sorted(_0)", "{0} sorted"),
    Op("plain", 3, "sorted(_0, reverse=True)", "{0} sorted downwards"),
    Op("plain", 2, "list(dict.fromkeys(_0))", "{0} without repeats"),
    Op("plain", 2, "max(_0)", "the largest of {0}"),
    Op("plain", 2, "min(_0)", "the smallest of {0}"),
    Op("numbers", 2, "sum(_0)", "the sum of {0}"),
    Op("numbers", 4, "sum(_0) / len(_0)", "the mean of {0}"),
    Op("numbers", 4, "list(accumulate(_0))", "the running total of {0}"),
    Op("numbers", 5, "[b - a for a, b in pairwise(_0)]", "the steps between the items of {0}"),
    Op("nested", 2, "[n for part in _0 for n in part or []]", "the lists of {0} joined"),
    Op("nested", 4, "[list(n) for n in zip(*_0)]", "the columns of {0}"),
    Op("list list", 3, "[list(pair) for pair in zip(_0, _1)]", "{0} paired with {1}"),
]
ARITHMETIC = [
    PLUS := Op("number number", 2, "_0 + _1", "{0} plus {1}"),
    MINUS := Op("number number", 2, "_0 - _1", "{0} minus {1}"),
    TIMES := Op("number number", 2, "_0 * _1", "{0} times {1}"),
    Op("int int", 3, "_0 // _1", "{0} divided by {1} and rounded down"),
    Op("int int", 3, "_0 % _1", "{0} modulo {1}"),
    Op("number number", 3, "max(_0, _1)", "the larger of {0} and {1}"),
    Op("number number", 3, "min(_0, _1)", "the smaller of {0} and {1}"),
]

FOR_RECORDS = [
    *COMMON,
    *(op._replace(cost=op.cost + 3) for op in ARITHMETIC),
    DIVIDED := Op("number number", 5, "_0 / _1", "{0} divided by {1}"),
    Op("list", 2, "_0[1]", "the second of {0}"),
    Op("list constant", 0, "_0[_1]", "the item of {0} at index {1}"),
    Op("list", 3, "_0[1:]", "{0} without its first"),
    Op("list", 4, "_0[:-1]", "{0} without its last"),
    Op("list constant", 1, "_0[:_1]", "the first {1} of {0}"),
    Op("list constant", 4, "_0[-_1:]", "the last {1} of {0}"),
    Op("numbers numbers", 0, "sum(map(prod, zip(_0, _1)))", "the sum of {0} times {1}"),
    Op("list", 3, "[n for n in _0 if n]", "{0} without empty items"),
    Op("texts", 3, "dict(Counter(_0))", "how often each of {0} occurs"),
    Op("texts", 2, "''.join(_0)", "{0} joined"),
    Op("map", 2, "list(_0)", "the keys of {0}"),
    VALUES := Op("map", 2, "list(_0.values())", "the values of {0}"),
    Op("object", 5, "list(_0.values())", "the values of {0}"),
    Op("object", 3, "len(_0)", "the number of keys in {0}"),
    Op("object", 4, "flattened(_0, '.')", "{0} flattened, with dots in the keys"),
    Op("object", 4, "flattened(_0, '_')", "{0} flattened, with underscores in the keys"),
    Op("object text", 4, "_0[_1]", "the entry of {0} for {1}"),
    Op("object object", 3, "_0 | _1", "{0} merged with {1}"),
    Op("text", 4, "len(_0)", "the length of {0}"),
    Op("text", 3, "_0.lower()", "{0} in lower case"),
    Op("text", 3, "_0.upper()", "{0} in upper case"),
    Op("text", 3, "_0.strip()", "{0} trimmed"),
    Op("text", 2, "_0.split()", "the words of {0}"),
    AS_INT := Op("text", 2, "int(_0)", "{0} as a whole number"),
    AS_FLOAT := Op("text", 3, "float(_0)", "{0} as a number"),
    AS_TEXT := Op("number", 2, "str(_0)", "{0} as text"),
    Op("bool", 3, "int(_0)", "{0} as 0 or 1"),
    Op("mixed", 3, "int(_0)", "{0} as a whole number"),
    Op("mixed", 3, "_0 if isinstance(_0, list) else [_0]", "{0} as a list"),
]

FOR_NUMBERS = [
    *COMMON,
    *ARITHMETIC,
    Op("int int", 3, "abs(_0 - _1)", "the gap between {0} and {1}"),
    Op("int", 3, "_0 // 10", "the tens of {0}"),
    Op("int", 3, "_0 % 10", "the last digit of {0}"),
    Op("int", 3, "[int(digit) for digit in str(_0)]", "the digits of {0}"),
    _FIRST := Op("list", 1, "_0[0]", "the first of {0}"),
    _LAST := Op("list", 2, "_0[-1]", "the last of {0}"),
    Op("list count", 1, "_0[_1]", "the item of {0} after the first {1}"),
    Op("list measure", 1, "_0[_1 - 1]", "item number {1} of {0}"),
    Op("list count", 2, "_0[-_1]", "item number {1} from the end of {0}"),
    Op("list count", 1, "_0[:_1]", "the first {1} of {0}"),
    Op("list count", 1, "_0[_1:]", "{0} without its first {1}"),
    Op("int count", 2, "[_0] * _1", "{0} repeated {1} times"),
    Op("count count", 3, "list(range(_0, _1 + 1))", "the numbers from {0} to {1}"),
    Op("ints", 3, "prod(_0)", "the product of {0}"),
    Op("ints int", 2, "_0.count(_1)", "how often {0} holds {1}"),
    Op("ints int", 2, "[*_0, _1].index(_1)", "the index of {1} in {0}"),
    Op("ints int", 3, "_0.index(_1) + 1", "the place of {1} in {0}"),
]
FOR_WHOLE_LISTS = [  # These are not tried inside a loop.
    Op("input", 3, "len(_0) // 2", "half the length of {0}"),
    Op("input constant", 2, "_0[_1:_1 + 1]", "the item of {0} at index {1}, if any"),
    Op("list constant", 1, "_0[:-_1]", "{0} without its last {1}"),
    Op("list constant", 1, "_0[-_1:]", "the last {1} of {0}"),
    Op("list measure", 2, "_0[:-_1 or None]", "{0} without its last {1}"),
    Op("list measure", 2, "_0[-_1:] if _1 else []", "the last {1} of {0}"),
    Op("input count count", 0, "_0[_1:_2]", "the first {2} of {0} without the first {1}"),
    Op("input constant constant", 0, "_0[_1:-_2]", "{0} without its first {1} and last {2}"),
    Op("input measure measure", 1, "_0[_1 - 1:_2]", "items {1} to {2} of {0}"),
    Op("list count", 2, "_0[::_1]", "the items of {0} in steps of {1}"),
    Op("list count", 2, "_0[_1 - 1::_1]", "the items of {0} whose place is a multiple of {1}"),
    Op("list count", 2, "_0[:_1] + _0[_1 + 1:]", "{0} without the item at index {1}"),
    Op("list measure", 2, "_0[:_1 - 1] + _0[_1:] if _1 else _0", "{0} without item number {1}"),
    Op("input count count", 2, "swapped(_0, _1, _2)", "{0} with indexes {1} and {2} swapped"),
    Op("input count int", 2, "[*_0[:_1], _2, *_0[_1 + 1:]][:len(_0)]", "{0} with {2} at index {1}"),
    Op("list count", 3, "_0[_1 % len(_0):] + _0[:_1 % len(_0)]", "{0} rotated left by {1}"),
    Op("list count", 3, "_0[-_1 % len(_0):] + _0[:-_1 % len(_0)]", "{0} rotated right by {1}"),
    Op("ints count", 4, "_0 * _1", "{0} repeated {1} times"),
    Op("measure measure constant", 2, "list(range(_0, _1 + 1, _2))", "{0} to {1} by {2}"),
    Op("ints int", 3, "[n for n in _0 if n != _1]", "{0} without any {1}"),
    Op("ints int", 4, "_0[:_0.index(_1)] + _0[_0.index(_1) + 1:]", "{0} with one {1} fewer"),
    Op("ints", 5, "list(accumulate(_0, max))", "the running maximum of {0}"),
    Op("ints", 5, "list(accumulate(_0, min))", "the running minimum of {0}"),
    Op("ints", 4, "[n for n, _ in groupby(_0)]", "one number from each run in {0}"),
    Op("ints", 4, "[list(run) for _, run in groupby(_0)]", "the runs in {0}"),
    Op("ints", 4, "[list(pair) for pair in pairwise(_0)]", "the pairs of neighbours in {0}"),
    Op("ints constant", 2, "[_0[n:n + _1] for n in range(0, len(_0), _1)]", "{0} in {1}s"),
    Op("ints ints", 4, "_0 + _1", "{0}, then {1}"),
    Op("ints int", 3, "_0 + [_1]", "{0}, then {1}"),
    Op("ints", 4, "max(_0, key=_0.count)", "the commonest of {0}"),
]

_BY_KEY = ["_0[_1]", "_0.get(_1)", "(_0 or {}).get(_1)"]
_BY_KEY_OF_ITEMS = [
    Op("", 2, "[item[_1] for item in _0]", "the {1} of each of {0}"),
    Op("", 4, "[item for item in _0 if item.get(_1)]", "those of {0} with {1}"),
    Op("", 3, "sorted(_0, key=lambda item: item[_1])", "{0} sorted by {1}"),
    Op("", 3, "sorted(_0, key=lambda item: item[_1], reverse=True)", "{0} sorted down by {1}"),
    Op(FIELD, 3, "max(_0, key=lambda item: item[_1])", "the one of {0} with the largest {1}"),
    Op(FIELD, 3, "min(_0, key=lambda item: item[_1])", "the one of {0} with the smallest {1}"),
    Op(FIELD, 3, "grouped(_0, _1)", "{0} grouped by {1}"),
]
_FIRST_IF_ANY = Op(FIELD, 2, "next(iter(_0), None)", "the first of {0} if any")
_OR_EMPTY = Op(FIELD, 1, "_0 or _1", "{0} (or {1} if it is missing)")
_SPLIT = Op("", 3, "_0.split(_1)", "{0} split at {1}")
_STEM = Op("", 3.5, "_0.rsplit(_1, 1)[0]", "{0} up to its last {1}")


def roles(term: Term, types: tuple[str, ...], is_numeric: bool) -> list[str]:
    """What an operation may take `term` as. A measure is a count, and a map has keys that vary."""
    if not (term.args or term.is_local):  # In records, sums with constants are fitted instead.
        return ["all", "constant", *types * is_numeric]
    is_map = "object" in types and len({tuple(own) for own in term.values if type(own) is dict}) > 1
    more = {"measure": "count" in types, "input": term.cost == 1 and "ints" in types, "map": is_map}
    return ["all", *types, *filter(more.get, more)]


def suited_to(term: Term, types: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
    """Operations on a part of a record that its values suggest, with their other arguments."""
    values, size = term.values if term.is_local else [], len(term.values)
    lists = [own for own in values if type(own) is list]
    empties = {"list": [], "object": {}, "number": 0, "text": ""}
    for name in empties.keys() & types if None in values and term.is_field else ():
        yield _OR_EMPTY, constant(empties[name], size, 0)
    # Where no example has a second item, the rule is as likely to be about all of them.
    for op in (_FIRST, _FIRST_IF_ANY, _LAST) if lists else ():
        yield (op._replace(takes=FIELD, cost=op.cost + (max(map(len, lists)) < 2)),)
    for key, is_optional in _keys(values if term.op.takes == FIELD else [], size):
        # The most trusting way that works comes first. The others are its twins.
        ways = _BY_KEY[2 if None in values else is_optional :]
        yield from ((Op(FIELD, cost, code, "{0}.{1}"), key) for cost, code in enumerate(ways, 1))
    for key, _ in _keys([item for own in lists for item in own[:20]], size):
        yield from ((op, key) for op in _BY_KEY_OF_ITEMS[: None if term.cost <= 6 else 1])
    whole = "".join(own for own in values if type(own) is str) if term.is_field else ""
    for separator in [own for own in SEPARATORS if own in whole]:
        yield from ((op, constant(separator, size, 0)) for op in (_SPLIT, _STEM))


def _keys(values: Sequence[Value], size: int) -> Iterator[tuple[Term, bool]]:
    """The keys of the objects among the values, and whether some object lacks each."""
    objects = [value for value in values if type(value) is dict]
    for key in [*dict.fromkeys(key for value in objects for key in value)][:MAX_KEYS]:
        name = constant(key, size, 0, key if str(key).isidentifier() else "")
        yield name, not all(key in value for value in objects)
