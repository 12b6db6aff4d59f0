"""Direct answers as a chat: each example is a user's turn and a reply, and the test comes last."""

import json
import re
from contextlib import suppress

from dspy.lm15 import Message

from abduce.signatures.steps import AnswerSignature
from abduce.tasks import Example, Task, Value
from abduce.tasks.endings import stated_answer

# These ask for an explanation. The second is in the program files of version 0.1.
_STOCK_INSTRUCTIONS = (
    AnswerSignature.instructions,
    "Give the output for the test input, and explain your reasoning.",
)
_LABELLED = re.compile(r"[* ]*+(?:the )?(?:final )?(?:answer|output|result)\b", re.IGNORECASE)


def instruction(own: str) -> str:
    """The system message, for a step whose instruction is `own`."""
    job = "Transform the input as in the examples." if own in _STOCK_INSTRUCTIONS else own
    return f"{job} Reply with the output only."


def orders(task: Task) -> int:
    """How many samples see the examples each in an order of its own."""
    count = len(task.train)
    return 2 * count if count > 2 else count


class Turns:
    """The chat for one `test` input, which is given as its kind shows it."""

    def __init__(self, task: Task, test: str) -> None:
        self._task, self._test = task, test
        self.is_quoted = task.kind.name != "text" or not _is_plain(task, test)

    def messages(self, sample: int) -> list[Message]:
        messages = []
        for example in self._examples(sample):
            given, output = self.written(example.input), self.written(example.output)
            messages += [Message.user(given), Message.assistant(output)]
        test = self._test if self.is_quoted else self.written(json.loads(self._test))
        return [*messages, Message.user(test)]

    def written(self, value: Value) -> str:
        is_bare = isinstance(value, str) and not self.is_quoted
        return value if is_bare else self._task.kind.show(value)

    def read(self, reply: str) -> Value:
        """Raises `ValueError` if there is no answer."""
        kind, outputs = self._task.kind, [example.output for example in self._task.train]
        first, *rest = lines = [line.strip() for line in reply.strip().split("\n")]
        if self.is_quoted or (rest and ("```" in reply or first.endswith(":"))):
            return kind.read(reply)
        # Quotes and labels are the model's own only where the examples have none.
        if not any(map(_LABELLED.match, outputs)):
            labelled = [line for line in lines if _LABELLED.match(line)]
            first = stated_answer(labelled[-1]) or first if labelled else first
        if first.startswith(('"', "`")) and not any(first[0] in output for output in outputs):
            with suppress(ValueError):
                return kind.read(first)
        return first

    def _examples(self, sample: int) -> tuple[Example, ...]:
        """Rotated, and then reversed. This varies answers at less risk than a high temperature."""
        examples = self._task.train
        is_reversed, start = divmod(sample % orders(self._task), len(examples))
        examples = examples[start:] + examples[:start]
        return examples[::-1] if is_reversed else examples


def _is_plain(task: Task, test: str) -> bool:
    """Whether nothing is lost by leaving the quotes off every text."""
    try:
        values = [json.loads(test), *(value for example in task.train for value in example)]
    except ValueError:
        return False
    texts = [value for value in values if isinstance(value, str)]
    unescaped = (re.sub(r'["\\]', "", text) for text in texts)
    return all(text and text == text.strip() and "```" not in text for text in texts) and all(
        "\\" not in task.kind.show(text) for text in unescaped
    )
