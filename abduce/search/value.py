"""The synthesizer for JSON values: short chains of steps on lists, objects and numbers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from abduce.search.rule import Rule
from abduce.tasks import Task, Value
from abduce.tasks.value import json_fault

MAX_STEPS = 3
MAX_WORK = 3_000_000
"""In characters of JSON handled, so that effort is bounded by work and not by the clock."""
MAX_KEYS = 20
EXAMPLES_TO_BE_SURE = 3


class Step(NamedTuple):
    """The expression is what the search runs, and what the program shows."""

    expression: str
    words: str


STEPS = [
    Step("value[::-1]", "reverse it"),
    Step("sorted(value)", "sort it"),
    Step("len(value)", "count its items"),
    Step("sum(value)", "add it up"),
    Step("max(value)", "take the largest item"),
    Step("min(value)", "take the smallest item"),
    Step("value[0]", "take the first item"),
    Step("value[-1]", "take the last item"),
    Step("value[1:]", "drop the first item"),
    Step("value[:-1]", "drop the last item"),
    Step("value[::2]", "keep every other item"),
    Step("list(dict.fromkeys(value))", "drop repeated items"),
    Step("[item for item in value if item]", "drop empty items and zeros"),
    Step("[item for item in value if item > 0]", "keep the positive numbers"),
    Step("[item for item in value if item % 2 == 0]", "keep the even numbers"),
    Step("[item for item in value if item % 2 == 1]", "keep the odd numbers"),
    Step("[abs(item) for item in value]", "drop each number's sign"),
    Step("[item**2 for item in value]", "square each number"),
    Step("[len(item) for item in value]", "take each item's length"),
    Step("[sum(item) for item in value]", "add up each item"),
    Step("list(accumulate(value))", "take the running total"),
    Step("[b - a for a, b in zip(value, value[1:])]", "take the differences between neighbours"),
    Step("[item for part in value for item in part]", "join its parts"),
    Step("[list(column) for column in zip(*value, strict=True)]", "swap rows and columns"),
    Step("list(value.values())", "take its values"),
    Step("value.split()", "split it into words"),
    Step("sum(value) / len(value)", "take the mean"),
    Step("value**2", "square it"),
]


def synthesize(task: Task) -> list[Rule]:
    rules: list[Rule] = []
    given: list[list[str | None]] = []
    for chain in _fitting(task):
        answers = [_key(task, _run(chain, [value])) for value in task.test]
        if answers not in given:
            given.append(answers)
            rules.append(_rule(chain))
    if not rules:
        return []
    is_supported = len({task.kind.key(pair.output) for pair in task.train}) >= EXAMPLES_TO_BE_SURE
    sure = tuple(
        is_supported and len(set(column) - {None}) == 1 for column in zip(*given, strict=True)
    )
    return [replace(rules[0], sure=sure), *rules[1:]]


def _fitting(task: Task) -> Iterator[list[Step]]:
    """Breadth first, up to one step beyond the shortest chain that fits: those are its rivals."""
    inputs = [pair.input for pair in task.train]
    outputs = [pair.output for pair in task.train]
    goal, work, depth, last_depth = task.kind.key(outputs), 0, 0, MAX_STEPS
    seen: set[str] = set()
    level: list[tuple[list[Step], list[Value]]] = [([], inputs)]
    while level and depth <= last_depth:
        following = []
        for chain, values in level:
            key = task.kind.key(values)
            if key == goal:
                last_depth = min(last_depth, depth + 1)
                yield chain
            elif key not in seen and depth < last_depth:
                seen.add(key)
                for step in [*STEPS, *_induced(values, outputs)]:
                    if (work := work + len(key)) < MAX_WORK and (after := _run([step], values)):
                        following.append(([*chain, step], after))
        level, depth = following, depth + 1


def _induced(values: list[Value], outputs: list[Value]) -> Iterator[Step]:
    if isinstance(values[0], dict):
        for key in list(values[0])[:MAX_KEYS]:
            yield Step(f"value[{key!r}]", f"take its {key!r}")
    if line := _line(values, outputs):
        yield Step(line.format("value"), f"compute {line.format('x')} from it")
    if all(isinstance(item, list) for item in [*values, *outputs]):
        flat = [[number for item in side for number in item] for side in (values, outputs)]
        if line := _line(*flat):
            yield Step(
                f"[{line.format('item')} for item in value]", f"turn each x into {line.format('x')}"
            )


def _line(xs: list[Value], ys: list[Value]) -> str | None:
    """a * x + b in whole numbers, if a third point bears out the two that fix it."""
    if len(xs) != len(ys) or not all(type(number) is int for number in [*xs, *ys]):
        return None
    points = dict(zip(xs, ys, strict=True))
    if len(points) < 3:
        return None
    (x0, y0), (x1, y1), *_ = points.items()
    slope = Fraction(y1 - y0, x1 - x0)
    offset = y0 - slope * x0
    if (
        not slope
        or slope.denominator != 1
        or any(slope * x + offset != y for x, y in points.items())
    ):
        return None
    scaled = "{}" if slope == 1 else f"{slope} * {{}}"
    return f"{scaled} {'-' if offset < 0 else '+'} {abs(offset)}" if offset else scaled


def _run(chain: Sequence[Step], values: list[Value]) -> list[Value] | None:
    try:
        for step in chain:
            values = [_compiled(step.expression)(value) for value in values]
        repr(values)  # refuses integers too long to write
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
        return None
    return None if json_fault(values) else values


@lru_cache(maxsize=1024)
def _compiled(expression: str) -> Callable[[Any], Any]:
    """The expressions are this module's own; a key from the data enters only through repr."""
    function: Callable[[Any], Any] = eval(f"lambda value: {expression}", {"accumulate": accumulate})
    return function


def _key(task: Task, values: list[Value] | None) -> str | None:
    return task.kind.key(values) if values else None


def _rule(chain: list[Step]) -> Rule:
    *lines, last = [step.expression for step in chain] or ["value"]
    body = "".join(f"    value = {line}\n" for line in lines)
    sentence = ", then ".join(step.words for step in chain) or "leave it as it is"
    program = f"def transform(value):\n{body}    return {last}\n"
    if "accumulate(" in program:
        program = f"from itertools import accumulate\n\n\n{program}"
    return Rule(f"Take the input and {sentence}.", program, len(chain))
