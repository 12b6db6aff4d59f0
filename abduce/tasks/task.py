"""A task: training examples and test inputs of one kind. It never holds a test answer."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from abduce.errors import InputError
from abduce.tasks.grid import GridKind
from abduce.tasks.kind import Kind, Value
from abduce.tasks.text import TextKind
from abduce.tasks.value import MAX_DEPTH, ValueKind

# In the order in which they are tried when the kind is inferred.
KINDS: dict[str, Kind] = {kind.name: kind for kind in (GridKind(), TextKind(), ValueKind())}


class Example(NamedTuple):
    input: Value
    output: Value


@dataclass(frozen=True)
class Task:
    """Build one with `make_task`, which checks it."""

    kind: Kind
    train: tuple[Example, ...]
    test: tuple[Value, ...] = ()
    id: str = "task"
    hypotheses: tuple[str, ...] = ()
    """Rules that a person wrote or picked, for the plans that start from one."""
    columns: tuple[str, ...] = ()
    """The names of an input row's cells, when it comes from a table."""

    @cached_property
    def fingerprint(self) -> str:
        """Names the task by its training examples, whatever their order and its id."""
        pairs = sorted(json.dumps(example, sort_keys=True) for example in self.train)
        return hashlib.sha256("\n".join(pairs).encode()).hexdigest()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Task":
        return self


def make_task(
    examples: Iterable[Any],
    test: Iterable[Value] = (),
    *,
    kind: str | None = None,
    id: str = "task",
    hypotheses: Iterable[str] = (),
    columns: Iterable[str] = (),
    allow_contradictions: bool = False,
) -> Task:
    """A checked task from (input, output) pairs or {"input", "output"} mappings.

    Tuples and NumPy arrays become lists. The kind is inferred unless it is named. Raises
    `InputError`, naming the example at fault.
    """
    if isinstance(test, str | Mapping):
        raise InputError("test must be a list of inputs: put a single input in [ ]")
    pairs = examples.items() if isinstance(examples, Mapping) else examples
    train = tuple(_example(pair, number) for number, pair in enumerate(pairs, 1))
    if not train:
        raise InputError("there are no training examples: give at least one input with its output")
    tests = tuple(plain(value) for value in test)
    chosen = _kind(kind, train, tests)
    first = train[0].input
    for number, example in enumerate(train, 1):
        _refuse(f"the input of example {number}", chosen.input_fault(example.input, first))
        _refuse(f"the output of example {number}", chosen.output_fault(example.output))
    for number, value in enumerate(tests, 1):
        _refuse(f"test input {number}", chosen.input_fault(value, first))
    if not allow_contradictions:
        _refuse_contradictions(chosen, train)
    return Task(chosen, train, tests, id, tuple(hypotheses), tuple(columns))


def plain(value: Any, depth: int = 0) -> Value:
    """`value` with its tuples and arrays as lists."""
    if depth > MAX_DEPTH:
        raise InputError(f"a value is nested more than {MAX_DEPTH} deep")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [item if type(item) in (int, str) else plain(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {key: plain(item, depth + 1) for key, item in value.items()}
    return value


def _example(pair: Any, number: int) -> Example:
    if isinstance(pair, Mapping):
        for field in Example._fields:
            if field not in pair:
                raise InputError(f'example {number} has no "{field}"')
        pair = pair["input"], pair["output"]
    pair = pair.tolist() if hasattr(pair, "tolist") else pair
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise InputError(f"example {number} is not a pair of an input and an output")
    return Example(plain(pair[0]), plain(pair[1]))


def _kind(name: str | None, train: tuple[Example, ...], tests: tuple[Value, ...]) -> Kind:
    if name is None:
        inputs = [*(example.input for example in train), *tests]
        outputs = [example.output for example in train]
        return next(kind for kind in KINDS.values() if kind.claims(inputs, outputs))
    if name not in KINDS:
        raise InputError(f"unknown kind {name!r}: choose from {', '.join(KINDS)}")
    return KINDS[name]


def _refuse(what: str, fault: str | None) -> None:
    if fault:
        raise InputError(f"{what} {fault}")


def _refuse_contradictions(kind: Kind, train: tuple[Example, ...]) -> None:
    first_with: dict[str, int] = {}
    for index, example in enumerate(train):
        earlier = first_with.setdefault(kind.key(example.input), index)
        if kind.key(train[earlier].output) != kind.key(example.output):
            raise InputError(
                f"examples {earlier + 1} and {index + 1} contradict each other: "
                "they have the same input but different outputs"
            )
