"""Model-written functions on lists of numbers from 0 to 99, and the inputs that show them."""

import math
import random
from collections.abc import Callable
from itertools import accumulate, groupby, pairwise
from typing import Any, NamedTuple

Function = Callable[[list[int]], Any]


class Either(NamedTuple):
    """A function with two cases, which the examples show equally often."""

    test: Function
    then: Function
    otherwise: Function

    def __call__(self, x: list[int]) -> Any:
        return self.then(x) if self.test(x) else self.otherwise(x)


def unique(x: list[int]) -> list[int]:
    return list(dict.fromkeys(x))


def swap(x: list[int], one: int, other: int) -> list[int]:
    y = list(x)
    y[one], y[other] = y[other], y[one]
    return y


def without(x: list[int], at: int) -> list[int]:
    return x[:at] + x[at + 1 :]


FUNCTIONS: dict[str, Function] = {
    # Indexing and slicing by constants
    "fourth": lambda x: x[3:4],
    "sixth": lambda x: x[5:6],
    "last but one": lambda x: [x[-2]],
    "first five": lambda x: x[:5],
    "last three": lambda x: x[-3:],
    "drop three": lambda x: x[3:],
    "drop last two": lambda x: x[:-2],
    "second to fifth": lambda x: x[1:5],
    "trim two and one": lambda x: x[2:-1],
    "every third": lambda x: x[::3],
    "even places": lambda x: x[1::2],
    "every other, backwards": lambda x: x[::-2],
    "last, first": lambda x: [x[-1], x[0]],
    "picks 4 1 1 3": lambda x: [x[3], x[0], x[0], x[2]],
    "first four reversed": lambda x: x[:4][::-1],
    "first half": lambda x: x[: len(x) // 2],
    "middle": lambda x: [x[len(x) // 2]],
    "ends of two": lambda x: x[:2] + x[-2:],
    "constant": lambda x: [31, 4, 77, 4, 60],
    "unchanged": lambda x: x,
    # By the list's own values
    "item at first": lambda x: [x[x[0]]],
    "item at last, from one": lambda x: [x[x[-1] - 1]],
    "take second many": lambda x: x[: x[1]],
    "take first many of rest": lambda x: x[1 : 1 + x[0]],
    "drop last many": lambda x: x[x[-1] :],
    "last first many": lambda x: x[len(x) - x[0] :] if x[0] <= len(x) else x,
    "between first two": lambda x: x[x[0] : x[1]],
    "rotate by first": lambda x: x[x[0] % len(x) :] + x[: x[0] % len(x)],
    "remove at first": lambda x: without(x, x[0]),
    "up to the largest": lambda x: x[: x.index(max(x))],
    "after the smallest": lambda x: x[x.index(min(x)) + 1 :],
    "until zero": lambda x: x[: x.index(0)],
    "item at the smallest": lambda x: [x[min(x)]],
    "each as an index": lambda x: [x[n] for n in x if n < len(x)],
    "steps of first": lambda x: x[:: x[0]],
    "before the largest": lambda x: [x[x.index(max(x)) - 1]],
    # Inserting, removing, swapping, repeating
    "prepend 42": lambda x: [42, *x],
    "append three numbers": lambda x: [*x, 8, 61, 8],
    "wrap": lambda x: [5, 90, *x, 17, 3, 26],
    "insert 7 third": lambda x: [*x[:2], 7, *x[2:]],
    "insert last second": lambda x: [x[0], x[-1], *x[1:]],
    "replace fourth by 0": lambda x: [*x[:3], 0, *x[4:]] if len(x) > 3 else x,
    "replace last by first": lambda x: [*x[:-1], x[0]],
    "replace second by length": lambda x: [x[0], len(x), *x[2:]],
    "remove fourth": lambda x: without(x, 3),
    "remove second and third": lambda x: x[:1] + x[3:],
    "remove middle": lambda x: without(x, len(x) // 2),
    "remove first largest": lambda x: without(x, x.index(max(x))),
    "swap 2 and 5": lambda x: swap(x, 1, 4),
    "swap ends": lambda x: swap(x, 0, -1),
    "swap extremes": lambda x: swap(x, x.index(min(x)), x.index(max(x))),
    "swap in pairs": lambda x: [n for at in range(0, len(x), 2) for n in x[at : at + 2][::-1]],
    "rotate left two": lambda x: x[2:] + x[:2],
    "rotate right": lambda x: x[-1:] + x[:-1],
    "swap halves": lambda x: x[len(x) // 2 :] + x[: len(x) // 2],
    "twice": lambda x: x + x,
    "mirror": lambda x: x + x[-2::-1],
    "each three times": lambda x: [n for n in x for _ in range(3)],
    "last six times": lambda x: [x[-1]] * 6,
    "second, first many times": lambda x: [x[1]] * x[0],
    "largest, length times": lambda x: [max(x)] * len(x),
    "each its place times": lambda x: [n for at, n in enumerate(x, 1) for _ in range(at)],
    "each itself times": lambda x: [n for n in x for _ in range(n)],
    "zero between": lambda x: [m for n in x for m in (0, n)][1:],
    "first after each": lambda x: [m for n in x[1:] for m in (n, x[0])],
    "place before each": lambda x: [m for at, n in enumerate(x, 1) for m in (at, n)],
    "picks and constants": lambda x: [x[2], 14, x[0], 9, 9, *x[4:]],
    "reverse the inside": lambda x: [x[0], *x[1:-1][::-1], x[-1]],
    "odd places then even": lambda x: x[::2] + x[1::2],
    "weave with reverse": lambda x: [m for pair in zip(x, x[::-1], strict=True) for m in pair],
    "all prefixes": lambda x: [n for at in range(len(x)) for n in x[: at + 1]],
    "largest to the front": lambda x: [max(x), *without(x, x.index(max(x)))],
    "insert sum at first": lambda x: [*x[: x[0]], sum(x), *x[x[0] :]],
    # Arithmetic on items and places
    "add 6": lambda x: [n + 6 for n in x],
    "triple plus 2": lambda x: [3 * n + 2 for n in x],
    "from 99": lambda x: [99 - n for n in x],
    "third of each": lambda x: [n // 3 for n in x],
    "modulo 7": lambda x: [n % 7 for n in x],
    "squares": lambda x: [n * n for n in x],
    "tens digit": lambda x: [n // 10 for n in x],
    "round down to tens": lambda x: [n - n % 10 for n in x],
    "digit sums": lambda x: [n // 10 + n % 10 for n in x],
    "digits exchanged": lambda x: [n % 10 * 10 + n // 10 for n in x],
    "digits laid out": lambda x: [m for n in x for m in divmod(n, 10)],
    "add place": lambda x: [n + at for at, n in enumerate(x, 1)],
    "times index": lambda x: [n * at for at, n in enumerate(x)],
    "add places left": lambda x: [n + len(x) - at for at, n in enumerate(x)],
    "minus smallest": lambda x: [n - min(x) for n in x],
    "add last to the others": lambda x: [n + x[-1] for n in x[:-1]],
    "modulo length": lambda x: [n % len(x) for n in x],
    "cap at 50": lambda x: [min(n, 50) for n in x],
    "gaps": lambda x: [abs(b - a) for a, b in pairwise(x)],
    "neighbour sums": lambda x: [a + b for a, b in pairwise(x)],
    "larger neighbour": lambda x: [max(a, b) for a, b in pairwise(x)],
    "add the reverse": lambda x: [a + b for a, b in zip(x, x[::-1], strict=True)],
    "products of pairs": lambda x: [a * b for a, b in zip(x[::2], x[1::2], strict=False)],
    "double the third": lambda x: [*x[:2], 2 * x[2], *x[3:]],
    "reverse and add 3": lambda x: [n + 3 for n in x[::-1]],
    "halves sorted": lambda x: sorted(n // 2 for n in x),
    "count to first": lambda x: list(range(1, x[0] + 1)),
    "count down from length": lambda x: list(range(len(x), 0, -1)),
    "smallest to largest": lambda x: list(range(min(x), max(x) + 1)),
    "first to last by 3": lambda x: list(range(x[0], x[-1] + 1, 3)),
    "count up to each": lambda x: [m for n in x for m in range(1, n + 1)],
    "each and its successor": lambda x: [m for n in x for m in (n, n + 1)],
    # Filters and orders
    "odd": lambda x: [n for n in x if n % 2],
    "multiples of 5": lambda x: [n for n in x if n % 5 == 0],
    "no multiples of 3": lambda x: [n for n in x if n % 3],
    "below 30": lambda x: [n for n in x if n < 30],
    "two digits": lambda x: [n for n in x if n > 9],
    "between 20 and 70": lambda x: [n for n in x if 20 <= n < 70],
    "no 4": lambda x: [n for n in x if n != 4],
    "above last": lambda x: [n for n in x if n > x[-1]],
    "none like first": lambda x: [n for n in x if n != x[0]],
    "parity of first": lambda x: [n for n in x if n % 2 == x[0] % 2],
    "no extremes": lambda x: [n for n in x if n not in (min(x), max(x))],
    "even tens digit": lambda x: [n for n in x if n // 10 % 2 == 0],
    "places of evens": lambda x: [at for at, n in enumerate(x, 1) if n % 2 == 0],
    "places of largest": lambda x: [at for at, n in enumerate(x) if n == max(x)],
    "equal to place": lambda x: [n for at, n in enumerate(x, 1) if n == at],
    "rises": lambda x: [b for a, b in pairwise(x) if b > a],
    "records": lambda x: unique(list(accumulate(x, max))),
    "after an even": lambda x: [b for a, b in pairwise(x) if a % 2 == 0],
    "halve the evens only": lambda x: [n // 2 for n in x if n % 2 == 0],
    "odds at odd places": lambda x: [n for n in x[::2] if n % 2],
    "evens then odds": lambda x: sorted(x, key=lambda n: n % 2),
    "descending": lambda x: sorted(x, reverse=True),
    "by last digit": lambda x: sorted(x, key=lambda n: n % 10),
    "three smallest": lambda x: sorted(x)[:3],
    "second largest": lambda x: [sorted(x)[-2]],
    "sort the tail": lambda x: x[:1] + sorted(x[1:]),
    "distinct": unique,
    "distinct descending": lambda x: sorted(set(x), reverse=True),
    "distinct, last kept": lambda x: unique(x[::-1])[::-1],
    "only once": lambda x: [n for n in x if x.count(n) == 1],
    "repeated ones": lambda x: unique([n for n in x if x.count(n) > 1]),
    "while below 60": lambda x: x[: next((at for at, n in enumerate(x) if n >= 60), len(x))],
    # Folds and runs
    "length": lambda x: [len(x)],
    "sum": lambda x: [sum(x)],
    "product": lambda x: [math.prod(x)],
    "spread": lambda x: [max(x) - min(x)],
    "mean": lambda x: [sum(x) // len(x)],
    "summary": lambda x: [min(x), len(x), max(x), sum(x)],
    "sum of odds": lambda x: [sum(n for n in x if n % 2)],
    "count evens": lambda x: [sum(n % 2 == 0 for n in x)],
    "count of first": lambda x: [x.count(x[0])],
    "count distinct": lambda x: [len(set(x))],
    "commonest": lambda x: [max(x, key=x.count)],
    "sum of first three": lambda x: [sum(x[:3]), *x[3:]],
    "first times last": lambda x: [x[0] * x[-1]],
    "running sum": lambda x: list(accumulate(x)),
    "running smallest": lambda x: list(accumulate(x, min)),
    "sums from the right": lambda x: list(accumulate(x[::-1]))[::-1],
    "count of each": lambda x: [x.count(n) for n in x],
    "tally": lambda x: [m for n in unique(x) for m in (n, x.count(n))],
    "histogram": lambda x: [x.count(n) for n in range(max(x) + 1)],
    "ranks": lambda x: [sorted(x).index(n) + 1 for n in x],
    "collapse runs": lambda x: [n for n, _ in groupby(x)],
    "run lengths": lambda x: [len(list(run)) for _, run in groupby(x)],
    "encode runs": lambda x: [m for n, run in groupby(x) for m in (n, len(list(run)))],
    "decode runs": lambda x: [n for n, k in zip(x[::2], x[1::2], strict=False) for _ in range(k)],
    "sums of threes": lambda x: [sum(x[at : at + 3]) for at in range(0, len(x), 3)],
    "first of each part": lambda x: [next(part) for kept, part in groupby(x, bool) if kept],
    # Conditions
    "zero the odds": lambda x: [0 if n % 2 else n for n in x],
    "halve or add one": lambda x: [n + 1 if n % 2 else n // 2 for n in x],
    "3 becomes 8": lambda x: [8 if n == 3 else n for n in x],
    "flag above 40": lambda x: [int(n > 40) for n in x],
    "flag like last": lambda x: [int(n == x[-1]) for n in x],
    "repeat the evens": lambda x: [m for n in x for m in [n] * (2 - n % 2)],
    "every third is 0": lambda x: [0 if at % 3 == 2 else n for at, n in enumerate(x)],
    "reverse if long": Either(lambda x: len(x) > 6, lambda x: x[::-1], lambda x: x),
    "end by parity of length": Either(lambda x: len(x) % 2, lambda x: x[1:], lambda x: x[:-1]),
    "drop the larger end": Either(lambda x: x[0] > x[-1], lambda x: x[1:], lambda x: x[:-1]),
    "larger of two": lambda x: [max(x[1], x[2])],
    "order the first two": lambda x: sorted(x[:2]) + x[2:],
    "marker by first": Either(lambda x: x[0] % 2, lambda x: [1, *x], lambda x: [*x, 2]),
    "append if has 5": Either(lambda x: 5 in x, lambda x: [*x, 5], lambda x: x),
    "sort if has 0": Either(lambda x: 0 in x, sorted, lambda x: x[:2]),
    "by equal pair": Either(lambda x: x[0] == x[2], lambda x: x[3:], lambda x: x[:3]),
    "insert by size": Either(
        lambda x: x[0] < 50, lambda x: [x[0], 6, *x[1:]], lambda x: [x[0], 2, *x[1:]]
    ),
    "swap by order": Either(
        lambda x: x[1] < x[3], lambda x: swap(x, 0, 2), lambda x: swap(x, 1, 3)
    ),
    "remove smaller of 2, 3": Either(
        lambda x: x[1] < x[2], lambda x: without(x, 1), lambda x: without(x, 2)
    ),
    # Longer compositions
    "sorted distinct middle": lambda x: sorted(set(x))[1:-1],
    "reverse, trim, add length": lambda x: [len(x), *x[::-1][1:], x[0] + 1],
    "evens doubled, reversed": lambda x: [2 * n for n in x[::-1] if n % 2 == 0],
    "sum of distinct, then tail": lambda x: [sum(set(x)), *x[2:]],
    "sorted with 33": lambda x: sorted([*x[1:], 33]),
    "places times sorted": lambda x: [at * n for at, n in enumerate(sorted(x), 1)],
    "above first, then below": lambda x: [n for n in x if n > x[0]] + [n for n in x if n < x[0]],
    "largest of tail, rest reversed": lambda x: [max(x[3:]), *x[:3][::-1], 11],
    "last digits, distinct, sorted": lambda x: sorted({n % 10 for n in x}),
    "swap then drop then append": lambda x: [*swap(x, 1, 3)[1:], x[2] // 2],
}


def examples(function: Function, rng: random.Random, count: int) -> list[tuple[Any, Any]]:
    """Distinct inputs with their outputs, of which a quarter at most are dull."""
    found: list[tuple[Any, Any]] = []
    for tries in range(20_000):
        given = _numbers(rng)
        try:
            output = function(given)
        except (IndexError, ValueError, ArithmeticError):
            continue
        if len(output) > 15 or not all(0 <= n < 100 for n in output) or (given, output) in found:
            continue
        if isinstance(function, Either):
            is_wanted = bool(function.test(given)) == len(found) % 2
        else:
            is_dull = output in ([], given) or any(output == seen for _, seen in found)
            is_wanted = not is_dull or len(found) % 4 == 3 or tries > 2000
        if is_wanted:
            found.append((given, output))
        if len(found) == count:
            return found
    raise ValueError("too few inputs suit this function")


def _numbers(rng: random.Random) -> list[int]:
    top = rng.choice([10, 10, 30, 100, 100, 100])
    x = [rng.randrange(top) for _ in range(rng.randint(0, 12))]
    if rng.random() < 0.35:  # repeats and runs, which chance seldom gives
        few = x[: rng.randint(2, 5)]
        x = [rng.choice(few) for _ in x]
    return x
