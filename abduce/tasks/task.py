"""A task: training examples and test inputs of one kind. It never holds a test answer."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from abduce.errors import InputError
from abduce.tasks.grid import GridKind
from abduce.tasks.kind import Kind, Value
from abduce.tasks.plugins import extensions
from abduce.tasks.text import TextKind
from abduce.tasks.value import MAX_DEPTH, ValueKind

MAX_CONTEXT_CHARACTERS = 20_000

# In the order in which they are tried when the kind is inferred. Another package's kind is used
# only where it is named, so that installing a package never changes how a task is read.
_BUILT_IN: tuple[Kind, ...] = GridKind(), TextKind(), ValueKind()
KINDS = extensions("abduce.kinds", {kind.name: kind for kind in _BUILT_IN})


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
    context: str = ""
    """What the user knows about the data and wants from it. Every step shows it to its model."""

    @cached_property
    def fingerprint(self) -> str:
        """Names the task by its training examples, whatever their order and its id."""
        pairs = sorted(json.dumps(example, sort_keys=True) for example in self.train)
        return hashlib.sha256("\n".join(pairs).encode()).hexdigest()

    def __str__(self) -> str:
        """The task in words, which is how a plain DSPy predictor shows it to a model."""
        show = self.kind.show
        parts = [self.kind.introduction, self.context and f"Context: {self.context}"]
        parts += [f"Input:\n{show(given)}\nOutput:\n{show(output)}" for given, output in self.train]
        parts += [f"Test input:\n{show(given)}" for given in self.test]
        return "\n\n".join(filter(None, parts))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Task":
        return self


def make_task(
    examples: Iterable[Any],
    test: Iterable[Value] = (),
    *,
    kind: Kind | str | None = None,
    id: str = "task",
    hypotheses: Iterable[str] = (),
    columns: Iterable[str] = (),
    context: str | None = None,
    allow_contradictions: bool = False,
) -> Task:
    """A checked task. Raises `InputError`, naming the example at fault.

    Args:
        examples: (input, output) pairs or {"input", "output"} mappings. Tuples and NumPy arrays
            become lists.
        test: The inputs to answer.
        kind: "grid", "text", "value", or another package's kind or its name. Inferred if None.
        id: Names the task in runs and recordings.
        hypotheses: Rules in words, for the plans that start from one.
        columns: The names of an input row's cells.
        context: What the data is and what is wanted, in your words.
        allow_contradictions: Accept two examples with one input and different outputs.

    Example:
        >>> make_task([("3/4/21", "2021-04-03")], ["1/2/22"], context="British dates").kind
        <kind text>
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
    return Task(chosen, train, tests, id, tuple(hypotheses), tuple(columns), _context(context))


def with_context(task: Task, context: str | None) -> Task:
    """`task` with `context`, which holds for more tasks than this one, before its own."""
    if not (shared := _context(context)):
        return task
    return replace(task, context=f"{shared}\n{task.context}".strip())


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


def _context(context: object) -> str:
    if not isinstance(context, str | None):
        raise InputError('"context" must be text')
    if len(context or "") > MAX_CONTEXT_CHARACTERS:
        raise InputError(f"the context is longer than {MAX_CONTEXT_CHARACTERS:,} characters")
    return (context or "").strip()


def _kind(named: Kind | str | None, train: tuple[Example, ...], tests: tuple[Value, ...]) -> Kind:
    if named is None:
        inputs = [*(example.input for example in train), *tests]
        outputs = [example.output for example in train]
        return next(kind for kind in _BUILT_IN if kind.claims(inputs, outputs))
    if isinstance(named, Kind):
        KINDS.add(named.name, named)
        return named
    kind = KINDS.named(named)
    if not isinstance(kind, Kind):
        raise InputError(f"the entry point of the kind {named!r} must be an instance of Kind")
    return kind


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
