"""What every kind of task knows about its values."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, TypeAlias

from abduce.tasks.escapes import visible_json

Value: TypeAlias = Any
"""A JSON value."""

Cells: TypeAlias = list[list[int]]


class Kind(ABC):
    """Shows, reads, compares and draws one family of values, so that no caller branches on it."""

    name: str
    introduction: str
    """Tells a model what the values are and how they are written."""
    answer_format: str
    """Tells a model how to write a value so that `read` finds it."""
    takes_array = False
    """Whether `transform` is handed a NumPy array instead of the JSON value."""
    placeholder: Value = ""
    """Stands in a submission where there is no answer."""

    def claims(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> bool:
        """Whether these values were meant as this kind, even if one of them is faulty."""
        return False

    @abstractmethod
    def output_fault(self, value: Value) -> str | None:
        """Why `value` is not an output of this kind, worded to follow its name."""

    def input_fault(self, value: Value, first: Value) -> str | None:
        """Why `value` cannot be an input beside the task's `first` input."""
        return self.output_fault(value)

    @abstractmethod
    def signature(self, example_input: Value) -> str:
        """The `def` line of the function that a model is to write."""

    @abstractmethod
    def takes(self, inputs: Sequence[Value]) -> str:
        """What a function for these inputs takes, as an exported rule tells `abduce apply`."""

    @abstractmethod
    def read(self, reply: str) -> Value:
        """The last value in a free-form reply. Raises `ValueError` if there is none."""

    def coerce(self, returned: Value) -> Value:
        """A program's return value in this kind's own form, where only its type differs."""
        return returned

    def show(self, value: Value) -> str:
        return visible_json(value)

    def show_numbered(self, value: Value) -> str:
        """Like `show`, with sizes and positions, for a kind that has any."""
        return self.show(value)

    def key(self, value: Value) -> str:
        """Equal for two values exactly when they are the same answer."""
        return json.dumps(value, separators=(",", ":"))

    def cells(self, value: Value) -> Cells | None:
        """The value as rows of palette indices, for a kind that can be drawn."""
        return None

    def objects(self, value: Value) -> str:
        """The value's parts in words, for a kind that has parts."""
        return ""

    def __repr__(self) -> str:
        return f"<kind {self.name}>"
