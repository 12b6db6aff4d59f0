"""The types that replies are read into.

Each says how a reply should end (`request`), reads one leniently (`read`, which raises
`ValueError`), and writes a model reply for a demo (`reply`).
"""

import re
from typing import Any, Self

from pydantic import BaseModel

from abduce.sandbox import allowed_libraries
from abduce.signatures import reading
from abduce.tasks import Kind, Task, Value
from abduce.tasks.fences import fenced


class Picture(BaseModel):
    png_base64: str

    def __str__(self) -> str:
        return "[a picture]"


class Hypothesis(BaseModel):
    text: str

    @staticmethod
    def request(task: Task) -> str:
        return 'End with one paragraph that starts "Rule:" and states the whole rule.'

    @classmethod
    def read(cls, reply: str, kind: Kind) -> Self:
        if not (text := reading.labelled_rule(reply) or reading.prose(reply)):
            raise ValueError("the reply states no rule")
        return cls(text=text)

    def reply(self, kind: Kind) -> str:
        return f"Rule: {self.text}"


class Hypotheses:
    """Stands for `list[Hypothesis]`."""

    @staticmethod
    def request(task: Task) -> str:
        return "End with the rules as a numbered list, one paragraph each."

    @staticmethod
    def read(reply: str, kind: Kind) -> list[Hypothesis]:
        if not (rules := reading.listed_rules(reply)):
            raise ValueError("the reply lists no rule")
        return [Hypothesis(text=rule) for rule in rules]


class Program(BaseModel):
    source: str
    rule: str = ""

    @staticmethod
    def request(task: Task) -> str:
        return (
            "End with the whole program in one ```python block. It must define "
            f"`{_signature(task)}`, with a docstring that states the rule. It may import only "
            f"{_libraries()}, and has no files or network."
        )

    @classmethod
    def read(cls, reply: str, kind: Kind) -> Self:
        source = reading.last_program(reply)
        return cls(source=source, rule=reading.docstring(source) or reading.labelled_rule(reply))

    def reply(self, kind: Kind) -> str:
        return fenced(self.source.rstrip(), "python")


class Outline(Program):
    @staticmethod
    def request(task: Task) -> str:
        return (
            "End with one ```python block of stubs: for each function, its signature and a "
            "docstring that says exactly what it takes and returns, as its only body. The last is "
            f"`{_signature(task)}`, and its docstring says how it uses the others. They will be "
            f"written with only {_libraries()}."
        )


class Move(Program):
    """A turn with the Python tool: code to run, or the finished program."""

    is_experiment: bool = False

    @staticmethod
    def request(task: Task) -> str:
        return (
            "If runs are left and you want one, end your reply with Python in one ```run block, "
            "and you will be shown what it prints. Each run starts afresh, with `np` and the lists "
            "`train_inputs`, `train_outputs` and `test_inputs`, whose items are typed like the "
            f"function's argument and result.\n"
            f"A ```python block is final. When you are ready: {Program.request(task)}"
        )

    @classmethod
    def read(cls, reply: str, kind: Kind) -> Self:
        if code := reading.last_experiment(reply):
            return cls(source=code, is_experiment=True)
        return super().read(reply, kind)

    def reply(self, kind: Kind) -> str:
        return fenced(self.source.rstrip(), "run" if self.is_experiment else "python")


class Answer(BaseModel):
    value: Any
    rule: str = ""

    @staticmethod
    def request(task: Task) -> str:
        return (
            'End with a paragraph that starts "Rule:" and states the rule, then the output as '
            f"{task.kind.answer_format}."
        )

    @classmethod
    def read(cls, reply: str, kind: Kind) -> Self:
        return cls(
            value=kind.read(reply), rule=reading.labelled_rule(reply) or reading.prose(reply)
        )

    @property
    def values(self) -> list[Value]:
        return [self.value]

    def reply(self, kind: Kind) -> str:
        return (f"Rule: {self.rule}\n\n" if self.rule else "") + fenced(kind.show(self.value))


class Choice(BaseModel):
    """What follows FIRST: or SECOND:. A fenced "NY" reads as both; a label that exists wins."""

    label: str | None = None
    new: Answer | None = None

    @classmethod
    def read(cls, text: str, kind: Kind) -> Self | None:
        is_fenced = "```" in text
        # In "A new answer" and "I would say", the capital is a word and not a label.
        leading = None if re.match(r"\s*+(?:A new|A diff|I [a-z])", text) else _LABEL.match(text)
        found = leading or (None if is_fenced else _NAMED.search(text))
        label = found[1].upper() if found else None
        try:
            new = Answer(value=kind.read(text)) if is_fenced or not label else None
        except ValueError:
            new = None
        declines = not is_fenced and _DECLINES.match(text)
        return cls(label=label, new=new) if (label or new) and not declines else None

    def reply(self, kind: Kind) -> str:
        return self.label or "\n" + fenced(kind.show(self.new and self.new.value))


class Verdict(BaseModel):
    first: Choice
    second: Choice | None = None
    reasons: str = ""

    @staticmethod
    def request(task: Task) -> str:
        return (
            "Give your reasons, then end with:\n"
            "FIRST: the letter of a candidate with the most likely answer\n"
            "SECOND: the letter of a candidate with a different answer\n"
            "If an answer that no candidate gave is more likely, write it after FIRST: or "
            f"SECOND: in place of the letter, as {task.kind.answer_format}. A second choice costs "
            "nothing, so give one even if it is a long shot."
        )

    @classmethod
    def read(cls, reply: str, kind: Kind) -> Self:
        marks = list(_FIRST.finditer(reply)) or list(_FIRST_ANY_CASE.finditer(reply))
        if not marks:
            raise ValueError("the verdict has no FIRST: line")
        first_text, *rest = _SECOND.split(reply[marks[-1].end() :], maxsplit=1)
        choice: Any = cls.model_fields["first"].annotation  # a subclass has its own
        if not (first := choice.read(first_text, kind)):
            raise ValueError("FIRST: is followed by neither a label nor an answer")
        second = choice.read(rest[0], kind) if rest else None
        return cls(first=first, second=second, reasons=reply[: marks[-1].start()].strip("\n *#"))

    @property
    def values(self) -> list[Value]:
        return [choice.new.value for choice in (self.first, self.second) if choice and choice.new]

    def reply(self, kind: Kind) -> str:
        second = f"\nSECOND: {self.second.reply(kind)}" if self.second else ""
        return f"{self.reasons}\n\nFIRST: {self.first.reply(kind)}{second}".strip()


_FIRST = re.compile(r"\bFIRST\*{0,2} ?:\*{0,2}")
_FIRST_ANY_CASE = re.compile(_FIRST.pattern, re.IGNORECASE)
_SECOND = re.compile(r"\*{0,2}\bSECOND\*{0,2} ?:\*{0,2}", re.IGNORECASE)
_LABEL = re.compile(r"[\s*_`\[(<]*+(?i:candidate\s++)?([A-Z]{1,2}|[a-z](?=\W*+$))\b")
_NAMED = re.compile(r"\b(?i:candidate) ([A-Z]{1,2})\b")
_DECLINES = re.compile(r"[\s*_(]*+(?:none|n/a|no )", re.IGNORECASE)


def _libraries() -> str:
    return ", ".join(["NumPy", "SciPy", *allowed_libraries()]) + " and the standard library"


def _signature(task: Task) -> str:
    return task.kind.signature(task.train[0].input)
