"""Tasks, the kinds of value they hold, and the files they come in."""

from abduce.tasks.files import parse_task, read_json, read_task
from abduce.tasks.kind import Kind, Value
from abduce.tasks.task import KINDS, Example, Task, make_task, with_context

__all__ = [
    "KINDS",
    "Example",
    "Kind",
    "Task",
    "Value",
    "make_task",
    "parse_task",
    "read_json",
    "read_task",
    "with_context",
]
