"""What each call of a solved task has to teach: a demo if it was right, feedback either way."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from abduce.eval import Problem
from abduce.eval.scores import any_right
from abduce.optimize.compiling.trials import Outcome
from abduce.programs import Candidate
from abduce.programs.candidate import TraceStep
from abduce.programs.prompts import plain_demo
from abduce.programs.steps.base import STEPS
from abduce.signatures import Outline, Program, feedback, wording

# An optimizer's new instructions make a new signature, with the same fields.
_STEPS = {tuple(step.signature.fields): name for name, step in STEPS.items()}


class Lesson(NamedTuple):
    step: str
    inputs: dict[str, Any]
    outputs: dict[str, Any]
    """As JSON values, like the inputs."""
    feedback: str

    @property
    def right(self) -> bool:
        return self.feedback == feedback.RIGHT


def lessons(outcome: Outcome, steps: list[str]) -> list[Lesson]:
    """One for each call whose worth is known, in plan order. `steps` are the plan's."""
    by_call: dict[int, Lesson] = {}
    for call, verdict in [*_candidates_calls(outcome), *_judges_calls(outcome)]:
        # One hypothesis can lead to several programs, and one right program vindicates it.
        if id(call) not in by_call or verdict == feedback.RIGHT:
            by_call[id(call)] = _lesson(call, verdict)
    puzzle = {"puzzle": wording.puzzle(outcome.problem.task)}
    unreadable = [
        Lesson(_last_step(item, steps), puzzle, {"reply": item.trace}, feedback.unreadable(error))
        for item in outcome.result.candidates
        if (error := item.error) and item.trace
    ]
    return [*by_call.values(), *unreadable]


def _candidates_calls(outcome: Outcome) -> Iterator[tuple[TraceStep, str]]:
    for candidate in outcome.result.candidates:
        if candidate.error or not candidate.chain:
            continue
        verdict = _verdict(outcome.problem, candidate)
        # What came before a repair led to a failing program, and is judged by that one.
        for call in candidate.chain[-1:] if candidate.repairs else candidate.chain:
            [output] = call[2].values()
            is_code = isinstance(output, Program) and not isinstance(output, Outline)
            if not is_code or output.source == candidate.program:
                yield call, verdict


def _verdict(problem: Problem, candidate: Candidate) -> str:
    if candidate.fit and candidate.fails_training:
        return feedback.failed(*candidate.fit[:3])
    for index, expected in enumerate(problem.answers or ()):
        given = [candidate.answers[index]] if index in candidate.answers else []
        if candidate.asked in (None, index) and not any_right(problem, index, given):
            worded = feedback.overfitted if candidate.verified else feedback.wrong
            return worded(problem.task, index, given, expected)
    return feedback.RIGHT


def _judges_calls(outcome: Outcome) -> Iterator[tuple[TraceStep, str]]:
    problem = outcome.problem
    for index, expected in enumerate(problem.answers or ()):
        decision = outcome.result.decisions[index]
        offered = any_right(problem, index, [rank.value for rank in decision.ranks])
        for ballot in decision.ballots:
            first, verdict = list(ballot.picks[:1]), feedback.RIGHT
            if not any_right(problem, index, first):
                verdict = feedback.misjudged(problem.task, index, first, expected, offered)
            yield from ((call, verdict) for call in ballot.chain)


def _lesson(call: TraceStep, verdict: str) -> Lesson:
    predictor, inputs, prediction = call
    signature = predictor.signature
    given, made = plain_demo(inputs, signature), plain_demo(prediction, signature)
    return Lesson(_STEPS[tuple(signature.fields)], given, made, verdict)


def _last_step(candidate: Candidate, steps: list[str]) -> str:
    """Whose reply a candidate holds. An unreadable one leaves no call in the chain to ask."""
    if candidate.repairs:
        return "repair"
    if candidate.asked is not None:
        return "answer"
    if candidate.hypothesis is not None:
        return "implement"
    return "explore" if candidate.chain or "write" not in steps else "write"
