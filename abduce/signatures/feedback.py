"""What the model that rewrites instructions is told: how a call went, and what to write."""

from abduce.signatures.wording import MAX_OUTPUT_CHARACTERS, clipped, headed, introduction
from abduce.tasks import Task, Value

MAX_INSTRUCTION_CHARACTERS = 2000

# In place of GEPA's own request, which asks for every fact about the examples to be memorized.
REFLECT = (
    "An assistant followed the current instruction as one step in solving puzzles. You are shown "
    "what it was given, what it wrote, and feedback from running the result. Work out why it "
    "failed where it did, and write a new instruction that keeps the step's job and prevents such "
    "failures."
)
_GUIDANCE = (
    "The instruction will be used on other puzzles, whose rules are unrelated to these. Give a "
    "method and the mistakes to avoid, and never the rule, values or answer of one puzzle. Say "
    "nothing about the format of the reply, which is asked for separately. Every word is paid for "
    f"on every call, so be brief: at most {MAX_INSTRUCTION_CHARACTERS} characters."
)
RIGHT = "This led to the right output for the test input."


def guidance(task: Task) -> str:
    """What any new instruction must be like, for puzzles of this task's kind."""
    return f"{_GUIDANCE} The assistant is always told this first: {introduction(task)}"


def unreadable(reason: str) -> str:
    return f"The reply could not be used: {reason}."


def failed(passed: int, total: int, failure: str) -> str:
    """Of a program that does not reproduce the training examples."""
    outcome = f"The resulting program was run, and reproduces {passed} of {total} examples."
    return f"{outcome} It fails on this one.\n{failure}"


def overfitted(task: Task, index: int, given: list[Value], expected: Value) -> str:
    outcome = "The resulting program reproduces every example, but fails on a new input."
    return f"{outcome}\n{_miss(task, index, given, expected)}"


def wrong(task: Task, index: int, given: list[Value], expected: Value) -> str:
    return f"The answer is wrong.\n{_miss(task, index, given, expected)}"


def misjudged(task: Task, index: int, given: list[Value], expected: Value, offered: bool) -> str:
    among = "A candidate had the right answer" if offered else "No candidate had the right answer"
    return f"The first choice is wrong. {among}.\n{_miss(task, index, given, expected)}"


def _miss(task: Task, index: int, given: list[Value], expected: Value) -> str:
    """`given` holds the wrong output, or nothing if there was none."""
    show = task.kind.show
    got = clipped(show(given[0]), MAX_OUTPUT_CHARACTERS) if given else "no output"
    lines = ("Input", show(task.test[index])), ("Expected", show(expected)), ("Got", got)
    return "\n".join(headed(*line) for line in lines)
