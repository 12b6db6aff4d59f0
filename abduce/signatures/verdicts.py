"""The verdict on a brief view: a judge may correct a candidate, and need not name a second."""

from typing import Any, Self

from pydantic import Field

from abduce.signatures import answers, changes
from abduce.signatures.outputs import Choice, Verdict
from abduce.tasks import Kind, Task, Value


class CorrectedChoice(Choice):
    cells: list[changes.Change] = Field(default_factory=list)
    """For a grid: the cells to change in the candidate's answer."""
    outputs: dict[int, Any] = Field(default_factory=dict)
    """For text and values: outputs in place of the candidate's, by the inputs' numbers."""

    @classmethod
    def read(cls, text: str, kind: Kind) -> Self | None:
        choice = super().read(text, kind)
        if answers.fits_a_line(kind):
            if outputs := answers.read_lines(text, kind):
                return cls(label=choice.label if choice else None, outputs=outputs)
        elif choice:
            choice.cells = changes.read(text)
        return choice

    def reply(self, kind: Kind) -> str:
        if self.outputs:
            return f"{self.label or ''}\n{answers.lines(kind, self.outputs)}"
        return super().reply(kind) + (f" with {changes.written(self.cells)}" if self.cells else "")


class BriefVerdict(Verdict):
    first: CorrectedChoice
    second: CorrectedChoice | None = None

    @staticmethod
    def request(task: Task) -> str:
        kind = task.kind
        correcting = f"If all are wrong, write in place of the letter {kind.answer_format}."
        if answers.fits_a_line(kind):
            correcting = (
                "Where that candidate's output for an input is wrong or missing, add a line "
                f"below the letter for that input: {answers.line_format(kind)}."
            )
        elif kind.cells(task.train[0].output):
            correcting = (
                "To correct a candidate, follow its letter with the cells to change in its own "
                'answer, as in "C with r2c5=7 r3c0-2=4". If none is close, write in place of the '
                f"letter {kind.answer_format}."
            )
        return (
            "Give your reasons briefly, then end with:\n"
            "FIRST: the letter of the candidate that is most likely right\n"
            'SECOND: that of the next most likely, or "none" if no other could be right\n'
            f"{correcting}"
        )

    @property
    def values(self) -> list[Value]:
        choices = filter(None, (self.first, self.second))
        return [*super().values, *(item for choice in choices for item in choice.outputs.values())]
