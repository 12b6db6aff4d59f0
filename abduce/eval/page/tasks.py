"""What the page's script is given: a row of the matrix and a record of details for each task."""

from collections.abc import Iterator
from typing import Any

from abduce.cache import dollars
from abduce.eval.dataset import Problem
from abduce.eval.outcome import NO_CHANNEL, Answered, Outcome
from abduce.eval.runs import Run
from abduce.eval.scores import any_right
from abduce.eval.wording import source_name
from abduce.programs.candidate import Candidate
from abduce.programs.recording import Line, Recording
from abduce.signatures.wording import clipped
from abduce.tasks import Kind, Value
from abduce.tasks.settings import validated

TRACE_CHARACTERS = 16_000_000
"""For all the traces of one page, so that it opens quickly. The run folder has them in full."""
MIN_TRACE_CHARACTERS = 600


def matrix(run: Run) -> dict[str, Any]:
    rows = {outcome.score.id: _row(outcome) for outcome, _ in run.outcomes()}
    sources = sorted({name for row in rows.values() for name in row["sources"]})
    for row in rows.values():
        row["sources"] = [row["sources"].get(name) for name in sources]
    return {"name": run.name, "sources": sources, "tasks": [rows[id] for id in run.dataset.ids]}


def _row(outcome: Outcome) -> dict[str, Any]:
    score = outcome.score
    if not score.finished:
        state = "unfinished"
    elif not score.has_answers:
        state = "unscored"
    else:
        state = {0.0: "missed", 1.0: "solved"}.get(score.score, "partly")
    return {
        "id": score.id,
        "state": state,
        "solved": score.solved,
        "inputs": score.inputs,
        "overlooked": score.oracle > score.solved,
        "judged": any(answered.verdicts for answered in outcome.inputs),
        "misled": any(
            wrong
            for item in outcome.inputs
            for _, wrong in item.claims.values()
            if score.has_answers
        ),
        "cost": dollars(score.cost_usd),
        "rule": clipped(outcome.rule or "", 300),
        "sources": {source_name(*item[:2]): [item.right, item.tries] for item in outcome.sources},
    }


def details(run: Run, runs_on_page: int) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each task's place in the matrix, and all that is shown of it."""
    places = {id: place for place, id in enumerate(run.dataset.ids)}
    room = TRACE_CHARACTERS // (runs_on_page * len(places))
    for outcome, folder in run.outcomes():
        id = outcome.score.id
        recorded = (validated(Line, row, str(folder.path)) for row in folder.candidates(outcome))
        candidates = [c for c in Recording(recorded).candidates(id) if c.channel != NO_CHANNEL]
        yield places[id], _Details(run.dataset[id]).of(outcome, candidates, room)


class _Details:
    """Values are listed once and referred to by number, since most candidates share theirs."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._numbers: dict[str, int] = {}
        self._values: list[str | list[str]] = []

    def of(self, outcome: Outcome, candidates: list[Candidate], room: int) -> dict[str, Any]:
        task = self._problem.task
        room = max(MIN_TRACE_CHARACTERS, room // max(1, len(candidates)))
        return {
            "train": [[*map(self._number, example)] for example in task.train],
            "tests": [self._test(answered) for answered in outcome.inputs],
            "candidates": [self._candidate(candidate, room) for candidate in candidates],
            "rule": outcome.rule,
            "program": outcome.program,
            "status": outcome.status,
            "notes": [*filter(None, [outcome.unfinished]), *outcome.notes],
            "values": self._values,
        }

    def _number(self, value: Value) -> int:
        kind = self._problem.task.kind
        number = self._numbers.setdefault(kind.key(value), len(self._values))
        if number == len(self._values):
            self._values.append(_drawn(kind, value))
        return number

    def _test(self, answered: Answered) -> dict[str, Any]:
        problem, index = self._problem, answered.index
        return {
            "index": index,
            "input": self._number(problem.task.test[index]),
            "expected": self._number(problem.answers[index]) if problem.answers else None,
            "attempts": [*map(self._number, answered.attempts)],
            "verdicts": [
                {"picks": [*map(self._number, verdict.picks)], "reasons": verdict.reasons}
                for verdict in answered.verdicts
            ],
        }

    def _candidate(self, item: Candidate, room: int) -> dict[str, Any]:
        problem = self._problem
        asked = range(len(problem.task.test)) if item.asked is None else [item.asked]
        marks = [at in item.answers and any_right(problem, at, [item.answers[at]]) for at in asked]
        return {
            "source": source_name(item.channel, item.model),
            "asked": item.asked,
            "sample": item.sample,
            "repairs": item.repairs,
            "right": None if problem.answers is None else all(marks or [item.verified]),
            "answers": {at: self._number(value) for at, value in item.answers.items()},
            "fit": item.fit and item.fit[:2],
            "cost": dollars(item.cost.usd),
            "rule": item.rule,
            "hypothesis": item.hypothesis,
            "program": item.program,
            "trace": "" if item.is_search else clipped(item.trace, room),
            "error": item.error,
        }


def _drawn(kind: Kind, value: Value) -> str | list[str]:
    """A picture as a string of palette indices for each row; anything else as text."""
    cells = kind.cells(value)
    return kind.show(value) if cells is None else ["".join(map(str, row)) for row in cells]
