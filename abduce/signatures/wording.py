"""How tasks, failures and tool logs are put into words for a model."""

import json
from collections.abc import Sequence
from typing import Any

from abduce.tasks import Task, Value
from abduce.tasks.fences import fenced

MAX_TESTS_SHOWN = 12
MAX_OUTPUT_CHARACTERS = 4000
"""Of a program's wrong output; a 30 by 30 grid takes 1,800."""

PING = "Reply with the word OK."
RAISES = (
    "Where the rule does not apply to an input, the function should raise ValueError, and not "
    "return a default or a guess."
)
THINK_LONGER = (
    "Take your time. Consider several different rules, not only the first that comes to mind, and "
    "check yours against every detail of every example before you answer."
)


def introduction(task: Task) -> str:
    return opening(task) + background(task)


def opening(task: Task) -> str:
    """The part of the introduction that all tasks of a kind share."""
    return f"A puzzle: one rule turns each input into its output. {task.kind.introduction}"


def background(task: Task) -> str:
    """What else is known of this task, to follow a sentence."""
    text = ""
    if task.columns:
        names = json.dumps(task.columns, ensure_ascii=False)
        text += f" The input comes from these columns of a table, in order: {names}."
    if task.context:
        text += f"\n\nThe person who set the puzzle says:\n{task.context}"
    return text


def value(task: Task, shown: Value, *, objects: bool = False, numbers: bool = False) -> str:
    parts = task.kind.objects(shown) if objects else ""
    text = task.kind.show_numbered(shown) if numbers else task.kind.show(shown)
    return text + (f"\n{parts}" if parts else "")


def puzzle(task: Task, **view: bool) -> str:
    """`view` holds the options of `value`."""
    return "\n\n".join(
        f"Example {number}\n{headed('Input', value(task, pair.input, **view))}\n"
        f"{headed('Output', value(task, pair.output, **view))}"
        for number, pair in enumerate(task.train, 1)
    )


def tests(task: Task, **view: bool) -> str:
    shown = [value(task, given, **view) for given in task.test[:MAX_TESTS_SHOWN]]
    return ("\n\n" if any("\n" in text for text in shown) else "\n").join(shown)


def with_numbers(task: Task, inputs: dict[str, Any]) -> dict[str, Any]:
    """A step's `inputs`, with the task's values numbered wherever they were shown plainly."""
    renumbered = {puzzle(task): puzzle(task, numbers=True), tests(task): tests(task, numbers=True)}
    renumbered |= {value(task, given): value(task, given, numbers=True) for given in task.test}
    return {
        name: renumbered.get(shown, shown) if name in ("puzzle", "tests", "test") else shown
        for name, shown in inputs.items()
    }


def briefly(request: str) -> str:
    """An output type's `request`, where nothing is wanted before the ending that it describes."""
    return request.replace("End with", "Reply with only", 1)


def headed(heading: str, text: str) -> str:
    return f"{heading}:\n{text}" if "\n" in text else f"{heading}: {text}"


def numbered(items: Sequence[str]) -> str:
    return "\n".join(f"{number}. {' '.join(item.split())}" for number, item in enumerate(items, 1))


def code(source: str) -> str:
    return fenced(source.rstrip(), "python")


def failure(task: Task, index: int, returned: Value, error: str | None) -> str:
    """What a program did on training example `index`."""
    example, show = task.train[index], task.kind.show
    if error:
        happened = headed("It failed", error)
    else:
        happened = headed("It returned", clipped(show(returned), MAX_OUTPUT_CHARACTERS))
    given, expected = headed("Input", show(example.input)), headed("Expected", show(example.output))
    return f"Example {index + 1}\n{given}\n{expected}\n{happened}"


def tool_turn(reply: str, printed: str) -> str:
    return f"{reply.strip()}\n\nThat run printed:\n{fenced(printed.rstrip() or '(nothing)')}"


def demos(shown: Sequence[tuple[str, str]], *, first: bool = False) -> str:
    """Worked examples, each a puzzle and its reply, set well apart from the real puzzle."""
    if not shown:
        return ""
    blocks = [
        f"<other_puzzle>\n{given}\n\nThe end of a good reply:\n{reply}\n</other_puzzle>"
        for given, reply in shown
    ]
    start = "To show what is wanted, here are other puzzles, whose rules are unrelated."
    yours = "Yours comes next." if first else "Yours is in the system message."
    return "\n\n".join([start, *blocks, f"That ends the other puzzles. {yours}"])


def clipped(text: str, most: int) -> str:
    """At most about `most` characters: the beginning and the end."""
    if len(text) <= most:
        return text
    head = most * 2 // 3
    return f"{text[:head]} […] {text[len(text) - (most - head) :]}"
