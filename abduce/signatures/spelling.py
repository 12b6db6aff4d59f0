"""Text spelled out letter by letter. A model reads tokens, which hide a word's characters."""

from dataclasses import replace

from abduce.tasks import Example, Task, Value

SPACE_MARKS = "_␣·□"
"""The first that a task does not use stands for its spaces."""


def spelled(task: Task) -> Task | None:
    """With "J. Doe" as "J . _ D o e". None unless it is a text task with a mark to spare."""
    if task.kind.name != "text" or not (mark := _space_mark(task)):
        return None

    def spell(value: Value) -> Value:
        if isinstance(value, str):
            return " ".join(value.replace(" ", mark))
        return [spell(cell) for cell in value]

    train = tuple(Example(spell(given), spell(output)) for given, output in task.train)
    return replace(task, train=train, test=tuple(map(spell, task.test)))


def unspelled(task: Task, answer: str) -> str:
    """An answer to `spelled(task)`, as an answer to `task`."""
    return answer.replace(" ", "").replace(_space_mark(task), " ")


def _space_mark(task: Task) -> str:
    used = repr((task.train, task.test))
    return next((mark for mark in SPACE_MARKS if mark not in used), "")
