"""The operations that are tried from the input up. A cost is roughly a length in bits."""

from collections.abc import Iterator

from abduce.search.value.term import FIELD, Op, Term, quoted

MAX_KEYS = 60
SEPARATORS = (", ", ",", " ", "\n", "; ", ";", ":", "/", "|", "-", ".", "=", "_", "@")

REVERSED = Op("_0[::-1]", "{0} reversed", 2, "list")
RUNNING_TOTAL = Op("list(accumulate(_0))", "the running total of {0}", 4, "numbers")
JOINED_LISTS = Op("[n for part in _0 for n in part]", "the lists of {0} joined", 2, "lists")
TIMES = Op("_0 * _1", "{0} times {1}", 4, "number number")

COMMON = [
    REVERSED,
    RUNNING_TOTAL,
    JOINED_LISTS,
    Op("sorted(_0)", "{0} sorted", 2, "plain"),
    Op("_0[-1]", "the last of {0}", 2, "list"),
    Op("len(_0)", "the length of {0}", 2, "list"),
    Op("sorted(_0, reverse=True)", "{0} sorted downwards", 3, "plain"),
    Op("list(dict.fromkeys(_0))", "{0} without repeats", 2, "plain"),
    Op("sum(_0)", "the sum of {0}", 2, "numbers"),
    Op("max(_0)", "the largest of {0}", 2, "plain"),
    Op("min(_0)", "the smallest of {0}", 2, "plain"),
    Op("sum(_0) / len(_0)", "the mean of {0}", 4, "numbers"),
    Op("[b - a for a, b in pairwise(_0)]", "the steps between neighbours in {0}", 5, "numbers"),
    Op("[list(n) for n in zip(*_0, strict=True)]", "the columns of {0}", 4, "lists"),
    Op("abs(_0)", "{0} without its sign", 3, "number"),
]

FOR_RECORDS = [
    *COMMON,
    Op("_0[1]", "the second of {0}", 2, "list"),
    Op("_0[2]", "the third of {0}", 3, "list"),
    Op("_0[1:]", "{0} without its first", 4, "list"),
    Op("_0[:-1]", "{0} without its last", 4, "list"),
    Op("_0[:_1]", "the first {1} of {0}", 1, "list constant"),
    Op("_0[-_1:]", "the last {1} of {0}", 2, "list constant"),
    Op("[n for n in _0 if n]", "{0} without empty items", 3, "list"),
    Op("[n for part in _0 for n in part or []]", "the lists of {0} joined", 3, "lists"),
    Op("_0 + _1", "{0} followed by {1}", 4, "texts texts"),
    Op("dict(zip(_0, _1))", "{0} as the keys of {1}", 4, "texts list"),
    Op("dict(Counter(_0))", "how often each of {0} occurs", 3, "texts"),
    Op("list(_0)", "the keys of {0}", 2, "object"),
    Op("list(_0.values())", "the values of {0}", 2, "object"),
    Op("len(_0)", "the number of keys in {0}", 3, "object"),
    Op("flattened(_0, '.')", "{0} flattened, with dots in the keys", 4, "object"),
    Op("flattened(_0, '_')", "{0} flattened, with underscores in the keys", 4, "object"),
    Op("_0[_1]", "the entry of {0} for {1}", 4, "object text"),
    Op("''.join(_0)", "{0} joined", 2, "texts"),
    Op("len(_0)", "the length of {0}", 4, "text"),
    Op("_0.lower()", "{0} in lower case", 3, "text"),
    Op("_0.upper()", "{0} in upper case", 3, "text"),
    Op("_0.strip()", "{0} trimmed", 3, "text"),
    Op("_0.split()", "the words of {0}", 2, "text"),
    Op("_0.splitlines()", "the lines of {0}", 3, "text"),
    Op("int(_0)", "{0} as a whole number", 2, "text", "len(_0) > 30"),
    Op("float(_0)", "{0} as a number", 2, "text", "not _0[-1:].isdigit() or 'e' in _0.lower()"),
    Op("int(_0)", "{0} as 0 or 1", 3, "bool"),
    Op("int(_0)", "{0} as a whole number", 4, "mixed"),
    Op("str(_0)", "{0} as text", 2, "number", "_0 is None"),
    Op("str(_0)", "{0} as text", 3, "mixed", "type(_0) not in (int, float, str)"),
    Op("_0 if isinstance(_0, list) else [_0]", "{0} as a list", 3, "mixed"),
    Op("_0 + _1", "{0} plus {1}", 6, "number number"),
    Op("_0 - _1", "{0} minus {1}", 6, "number number"),
    TIMES,
    Op("_0 / _1", "{0} divided by {1}", 5, "number number"),
    Op("_0 // _1", "{0} divided by {1}, rounded down", 8, "int constant"),
    Op("_0 % _1", "{0} modulo {1}", 8, "int constant"),
]

FOR_NUMBERS = [
    *COMMON,
    Op("_0[0]", "the first of {0}", 1, "list"),
    Op("_0[_1]", "the item of {0} after the first {1}", 1, "list int"),
    Op("_0[_1 - 1]", "item number {1} of {0}", 2, "list int"),
    Op("_0[-_1]", "item number {1} from the end of {0}", 2, "list int"),
    Op("_0[:_1]", "the first {1} of {0}", 1, "list int"),
    Op("_0[_1:]", "{0} without its first {1}", 1, "list int"),
    Op("_0[:-_1 or None]", "{0} without its last {1}", 2, "list int"),
    Op("_0[-_1:] if _1 else []", "the last {1} of {0}", 2, "list int"),
    Op("_0[_1:_2]", "the first {2} of {0} without the first {1}", 0, "input int int"),
    Op("_0[_1 - 1:_2]", "items {1} to {2} of {0}", 2, "input int int"),
    Op("_0[_1 - 1:][:_2]", "{2} items of {0} from number {1} on", 3, "input int int"),
    Op("_0[:_1 - 1] + _0[_1:]", "{0} without item number {1}", 3, "list int", "_1 < 1"),
    Op("_0[_1 % len(_0):] + _0[:_1 % len(_0)]", "{0} rotated left by {1}", 4, "list int"),
    Op("_0[-_1 % len(_0):] + _0[:-_1 % len(_0)]", "{0} rotated right by {1}", 4, "list int"),
    Op("_0[::2]", "every other item of {0}", 3, "list"),
    Op("_0[1::2]", "every second item of {0}", 3, "list"),
    Op("_0[_1 - 1::_1]", "each item of {0} whose place is a multiple of {1}", 4, "list int"),
    Op("_0 * _1", "{0} repeated {1} times", 3, "list int", "len(_0) * _1 > 200"),
    Op("[_0] * _1", "{0} repeated {1} times", 2, "int int", "_1 > 100"),
    Op("list(range(_0, _1 + 1))", "the numbers from {0} to {1}", 3, "int int", "_1 - _0 > 100"),
    Op(
        "list(range(_0, _1 + 1, _2))",
        "the numbers from {0} to {1} in steps of {2}",
        3,
        "int int int",
        "abs(_1 - _0) > 100",
    ),
    Op("[n for n in _0 if n % 2 == 0]", "the even numbers of {0}", 3, "ints"),
    Op("[n for n in _0 if n % 2]", "the odd numbers of {0}", 3, "ints"),
    Op("[n for n in _0 if n != _1]", "{0} without any {1}", 3, "ints int"),
    Op("[n for n in _0 if n > _1]", "the numbers of {0} above {1}", 4, "ints int"),
    Op("[n for n in _0 if n < _1]", "the numbers of {0} below {1}", 4, "ints int"),
    Op("without_first(_0, _1)", "{0} without its first {1}", 4, "ints int"),
    Op("list(takewhile(lambda n: n != _1, _0))", "{0} up to its first {1}", 4, "ints int"),
    Op("_0[_0.index(_1) + 1:]", "what follows the first {1} in {0}", 4, "ints int"),
    Op("[n for n in _0 if _0.count(n) == 1]", "the numbers that {0} has once", 5, "ints"),
    Op("[_0.count(n) for n in dict.fromkeys(_0)]", "how often each of {0} occurs", 5, "ints"),
    Op("[n for n, _ in groupby(_0)]", "one number from each run in {0}", 4, "ints"),
    Op("[len(list(run)) for _, run in groupby(_0)]", "the lengths of the runs in {0}", 5, "ints"),
    Op("list(accumulate(_0, max))", "the running maximum of {0}", 5, "ints"),
    Op("list(accumulate(_0, min))", "the running minimum of {0}", 5, "ints"),
    Op("[int(digit) for n in _0 for digit in str(n)]", "the digits of {0}", 4, "ints"),
    Op("[n // 10 for n in _0]", "the tens of {0}", 5, "ints"),
    Op("[n % 10 for n in _0]", "the last digits of {0}", 5, "ints"),
    Op("[n for n in _0 if _0.count(n) > 1]", "the numbers that {0} repeats", 5, "ints"),
    Op(
        "[max(pair) for pair in pairwise(_0)]",
        "the larger of each two neighbours in {0}",
        6,
        "ints",
    ),
    Op(
        "list(accumulate(_0, lambda a, b: a * b))",
        "the running product of {0}",
        5,
        "ints",
        "len(_0) > 30",
    ),
    Op("interleaved(_0, _1)", "{0} and {1} in turn", 4, "ints ints"),
    Op("[n for n in _0 if n not in _1]", "{0} without the numbers of {1}", 5, "ints ints"),
    Op("_0 + _1", "{0} followed by {1}", 4, "ints ints"),
    Op("len(_0) // 2", "half the length of {0}", 4, "list"),
    Op("prod(_0)", "the product of {0}", 3, "input", "len(_0) > 50"),
    Op("max(_0, key=_0.count)", "the commonest of {0}", 4, "ints"),
    Op("_0.count(_1)", "how often {0} holds {1}", 2, "ints int"),
    Op("_0.index(_1) + 1", "the place of {1} in {0}", 3, "ints int"),
    Op("_0 // 10", "the tens of {0}", 3, "int"),
    Op("_0 % 10", "the last digit of {0}", 3, "int"),
    Op("sum(map(int, str(_0)))", "the sum of the digits of {0}", 5, "int"),
    Op("_0 % 10 * 10 + _0 // 10", "{0} with its two digits swapped", 5, "int"),
    Op("_0 + _1", "{0} plus {1}", 2, "number number"),
    Op("_0 - _1", "{0} minus {1}", 2, "number number"),
    Op("_0 * _1", "{0} times {1}", 2, "number number"),
    Op("_0 // _1", "{0} divided by {1}, rounded down", 3, "int int"),
    Op("_0 % _1", "{0} modulo {1}", 3, "int int"),
    Op("abs(_0 - _1)", "the gap between {0} and {1}", 3, "number number"),
    Op("max(_0, _1)", "the larger of {0} and {1}", 3, "number number"),
    Op("min(_0, _1)", "the smaller of {0} and {1}", 3, "number number"),
]

_EMPTY = {"list": "[]", "object": "{}", "number": "0", "text": "''"}


def suited_to(term: Term, types: tuple[str, ...]) -> Iterator[Op]:
    """Operations that the term's own values suggest: its keys, separators and missing values."""
    has_nulls = None in term.values
    for name, empty in _EMPTY.items() if term.is_field else ():
        if has_nulls and name in types:
            yield Op(f"_0 or {empty}", f"{{0}} (or an empty {name} if it is missing)", 1, FIELD)
    if "list" in types:
        # Where no example has a second item, the rule is as likely to be about all of them.
        is_single = all(len(value) < 2 for value in term.values if type(value) is list)
        yield Op("_0[0]", "the first of {0}", 1 + ("plain" not in types) + is_single, FIELD)
        yield Op(
            "next(iter(_0), None)",
            "the first of {0} if any",
            2 + is_single + all(term.values),
            FIELD,
        )
    if "object" in types or "mixed" in types:
        objects = [value for value in term.values if type(value) is dict]
        for key in [*dict.fromkeys(key for value in objects for key in value)][:MAX_KEYS]:
            words = "{0}." + (key if str(key).isidentifier() else quoted(key))
            if has_nulls:
                yield Op(f"(_0 or {{}}).get({key!r})", words, 1, FIELD)
                continue
            if is_always_there := all(key in value for value in objects):
                yield Op(f"_0[{key!r}]", words, 1, FIELD)
            yield Op(f"_0.get({key!r})", words, 1 + is_always_there, FIELD)
            if is_always_there and type(sample := objects[0][key]) in (list, dict):
                yield Op(f"_0.get({key!r}, {type(sample)()})", words, 3, FIELD)
    if "text" in types and term.is_field:
        texts = [value for value in term.values if type(value) is str]
        for separator in SEPARATORS:
            if any(separator in text for text in texts):
                yield Op(f"_0.split({separator!r})", f"{{0}} split at {separator!r}", 3)
