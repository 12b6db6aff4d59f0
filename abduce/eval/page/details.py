"""All that the page shows of one task, with each test input's candidates grouped by answer."""

import json
from collections.abc import Iterator
from typing import Any

from abduce.cache import dollars
from abduce.eval.dataset import Problem
from abduce.eval.outcome import NO_CHANNEL, Answered, TaskOutcome
from abduce.eval.runs import Run
from abduce.eval.wording import source_name
from abduce.programs.candidate import Candidate
from abduce.programs.recording import Line, Recording
from abduce.programs.vote import tally
from abduce.signatures.wording import clipped
from abduce.tasks import Kind, Value
from abduce.tasks.settings import validated

# Characters for the traces of one page, so that it opens quickly. The run folder has them in full.
ROOM_FOR_RIGHT_TRACES = 48_000_000
ROOM_FOR_OTHER_TRACES = 16_000_000
MIN_TRACE_CHARACTERS = 600


def records(run: Run, runs_on_page: int) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each task's place in the matrix, and its record."""
    places = {id: place for place, id in enumerate(run.dataset.ids)}
    for outcome, folder in run.outcomes():
        id = outcome.score.id
        recorded = (validated(Line, row, str(folder.path)) for row in folder.candidates(outcome))
        candidates = [c for c in Recording(recorded).candidates(id) if c.channel != NO_CHANNEL]
        record = _Details(run.dataset[id], outcome, candidates).record(runs_on_page * len(places))
        yield places[id], record


class _Details:
    """Values and candidates are listed once, and referred to by number."""

    def __init__(self, problem: Problem, outcome: TaskOutcome, candidates: list[Candidate]) -> None:
        self._problem = problem
        self._outcome = outcome
        self._candidates = candidates
        self._places = {id(item): place for place, item in enumerate(candidates)}
        self._numbers: dict[str, int] = {}
        self._values: list[str | list[str]] = []

    def record(self, tasks_on_page: int) -> dict[str, Any]:
        task, outcome = self._problem.task, self._outcome
        tests = [self._test(answered) for answered in outcome.inputs]
        fitting = [place for place, item in enumerate(self._candidates) if item.verified]
        right = [group["by"] for test in tests for group in test["answers"] if group["right"]]
        limits = self._trace_limits(right if task.test else [fitting], tasks_on_page)
        unfinished = outcome.unfinished and f"Unfinished, and scored zero: {outcome.unfinished}."
        return {
            "train": [[*map(self._number, example)] for example in task.train],
            "tests": tests,
            "fitting": fitting,
            "candidates": [*map(self._candidate, self._candidates, limits)],
            "rule": outcome.rule,
            "program": outcome.program,
            "status": outcome.status,
            "notes": [*filter(None, [unfinished]), *outcome.notes],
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
        ranks = tally(problem.task.kind, self._candidates, index)
        picks = [pick for verdict in answered.verdicts for pick in verdict.picks]
        grades = {
            self._number(value): self._outcome.grade(problem, index, value)
            for value in (*(rank.value for rank in ranks), *answered.attempts, *picks)
        }
        answers = [
            {
                "value": self._number(rank.value),
                "right": grades[self._number(rank.value)] == 1,
                "votes": rank.votes,
                "by": [self._places[id(backer)] for backer in rank.backers],
            }
            for rank in sorted(ranks, key=lambda rank: -grades[self._number(rank.value)])
        ]
        return {
            "index": index,
            "input": self._number(problem.task.test[index]),
            "expected": self._number(problem.answers[index]) if problem.answers else None,
            "attempts": [*map(self._number, answered.attempts)],
            "verdicts": [
                {"picks": [*map(self._number, verdict.picks)], "reasons": verdict.reasons}
                for verdict in answered.verdicts
            ],
            "answers": answers,
            "grades": grades,
            "scored_attempts": self._outcome.score.attempts,
            "unanswered": [
                place
                for place, item in enumerate(self._candidates)
                if item.asked in (None, index) and index not in item.answers
            ],
        }

    def _trace_limits(self, right_groups: list[list[int]], tasks_on_page: int) -> list[int]:
        """For each candidate. The first behind a right answer is whole, however full the page."""
        lengths = [len(item.trace) for item in self._candidates]
        right = {place for group in right_groups for place in group}
        others = set(range(len(lengths))) - right
        limits: dict[int, int] = {}
        for places, room in ((right, ROOM_FOR_RIGHT_TRACES), (others, ROOM_FOR_OTHER_TRACES)):
            limit = _common_limit([lengths[place] for place in places], room // tasks_on_page)
            limits |= dict.fromkeys(places, max(limit, MIN_TRACE_CHARACTERS))
        limits |= {group[0]: lengths[group[0]] for group in right_groups if group}
        return [limits[place] for place in range(len(lengths))]

    def _candidate(self, item: Candidate, limit: int) -> dict[str, Any]:
        trace = "" if item.is_search else item.trace
        return {
            "source": source_name(item.channel, item.model),
            "sample": item.sample,
            "repairs": item.repairs,
            "fit": _fit(item, len(self._problem.task.train)),
            "cost": dollars(item.cost.usd) if item.cost.usd else None,
            "rule": item.rule,
            "hypothesis": item.hypothesis,
            "program": item.program,
            "trace": clipped(trace, limit),
            "cut": max(0, len(trace) - limit),
            "error": item.error,
        }


def _fit(item: Candidate, examples: int) -> str | None:
    if item.fit is None:
        return None
    if not item.verified and item.fit.total != examples:
        return "not recorded as fitting"  # another tool's recording gives no count
    return f"fits {examples if item.verified else item.fit.passed} of {examples}"


def _common_limit(lengths: list[int], room: int) -> int:
    """The greatest length to cut texts to, such that together they fit in `room`."""
    for whole, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - whole)):
            return share
        room -= length
    return max(lengths, default=0)


def _drawn(kind: Kind, value: Value) -> str | list[str]:
    """A picture as a string of palette indices for each row; anything else as text."""
    if (cells := kind.cells(value)) is not None:
        return ["".join(map(str, row)) for row in cells]
    # Unescaped, a no-break or zero-width space makes a wrong answer look like the right one.
    return "".join(
        letter if letter.isprintable() or letter == "\n" else json.dumps(letter)[1:-1]
        for letter in kind.show(value)
    )
