"""The user's word on a group of doubtful rows: that the guess is right, or one of its rivals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from abduce.errors import InputError
from abduce.search.confidence import BEST, NOTHING
from abduce.tables.answering import Answering
from abduce.tables.applying import Ask
from abduce.tables.report import BLANK, Example, Group, Report, as_answer
from abduce.tables.result import Filled
from abduce.tables.rule import TableRule

FIRST_EXAMPLES = 3


class Column(Protocol):
    """A column that is being filled: a `Filling` or an `Applying`."""

    def answering(self, guess: bool) -> Answering: ...
    def review(self, report: Report, ask: Ask | None) -> bool: ...
    def result(self, report: Report) -> Filled: ...


class Choice(NamedTuple):
    group: Group
    answer: str
    """One of the group's, or "" to leave its rows empty."""


class Replies(NamedTuple):
    answers: dict[Any, str]
    """Typed, by row."""
    choices: list[Choice]


class Asker(Protocol):
    """The person at the terminal."""

    def first_examples(
        self, rows: Sequence[Example], sources: Sequence[str], columns: Sequence[str]
    ) -> list[dict[Any, str]]:
        """For each of `columns`, which have no examples, answers in `FIRST_EXAMPLES` of `rows`."""

    def about_doubts(self, report: Report, sources: Sequence[str], column: str) -> Replies: ...


class Choosing:
    """A column, and the choices that were made for its present rule."""

    def __init__(self, column: Column) -> None:
        self._column = column
        self._rule: TableRule | None = None
        self._accepted: dict[str, str] = {}
        self._chosen_rows: dict[Any, str] = {}

    def answering(self, guess: bool) -> Answering:
        """For the next pass. It is also kept as `current`."""
        self.current = self._column.answering(guess)
        if self.current.rule != self._rule:  # Another rule has other groups.
            self._rule, self._accepted = self.current.rule, {}
        self.current.rule = self._with_choices(self.current.rule)
        return self.current

    def review(self, asker: Asker | None) -> bool:
        """True if another pass is needed."""

        def ask(report: Report, sources: Sequence[str]) -> dict[Any, str]:
            assert asker
            answers, choices = asker.about_doubts(report, sources, self.current.target.name)
            for choice in choices:
                self.accept(choice)
            if answers:  # The rule will be learnt again, and these carry the choices over.
                answers, self._chosen_rows = self._chosen_rows | answers, {}
            return answers

        before = len(self._accepted)
        again = self._column.review(self.current.report, ask if asker else None)
        return again or len(self._accepted) > before

    def accept(self, choice: Choice) -> None:
        group, answer = choice
        self._accepted[group.key] = self._giving(group, answer)
        self._chosen_rows[group.rows[0]] = answer or BLANK

    def result(self) -> Filled:
        result = self._column.result(self.current.report)
        rivals = {
            f"rival {at}": r.sentence for at, r in enumerate(self.current.rule.confidence.rivals)
        }
        chosen = dict.fromkeys(filter(None, map(rivals.get, self._accepted.values())))
        notes = [*result.notes, *(f"For a group of rows, you chose: {own}" for own in chosen)]
        return replace(result, function=self._with_choices(result.function), notes=notes)

    def _giving(self, group: Group, answer: str) -> str:
        """Which of the rule's functions gives `answer` in the group's first row."""
        if not answer or answer == group.answers[0]:
            return BEST if answer else NOTHING
        rule, value = self.current.rule, group.input if group.input[1:] else group.input[0]
        for at, rival in enumerate(rule.confidence.rivals):
            alone = TableRule(rival.program, rule.columns, trusted=rule.trusted)
            if alone.answers([value]).sure == [answer]:
                return f"rival {at}"
        raise InputError(f"no rule gives {answer!r} in row {group.rows[0]}")

    def _with_choices(self, rule: TableRule) -> TableRule:
        accepted = dict(rule.confidence.accepted) | self._accepted
        return replace(rule, confidence=replace(rule.confidence, accepted=(*accepted.items(),)))


def accept_by_row(columns: Sequence[Choosing], accepted: Mapping[Any, str | None]) -> None:
    """Each key is a row that the report lists. Its value is an answer, or None for the guess."""
    for row, answer in accepted.items():
        groups = [
            (column, group)
            for column in columns
            for group in column.current.report.doubts
            if str(row) in map(str, group.rows)
        ]
        if not groups:
            raise InputError(f"cannot accept row {row}: no group of doubtful rows lists it")
        choices = [(column, _choice(group, answer)) for column, group in groups]
        if not any(choice for _, choice in choices):
            group = groups[0][1]
            could = f"row {group.rows[0]} could give {' or '.join(map(repr, group.answers))}"
            is_open = group.teachable and group.answers
            raise InputError(f"cannot accept row {row}: {could if is_open else group.reason}")
        for column, choice in choices:
            if choice:
                column.accept(choice)


def _choice(group: Group, answer: str | None) -> Choice | None:
    """None where the fault is the file's, or the group has no such answer."""
    wanted = next(iter(group.answers), None) if answer is None else as_answer(answer)
    if group.teachable and wanted is not None and wanted in (*group.answers, ""):
        return Choice(group, wanted)
    return None
