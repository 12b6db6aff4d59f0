"""What each call of a solved task has to teach: a demo if it was right, feedback either way."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import dspy

from abduce.eval.harness import Scored
from abduce.programs import Candidate
from abduce.programs.candidate import TraceStep
from abduce.programs.prompts import plain_demo
from abduce.signatures import Outline, Program, feedback, wording


class Lesson(NamedTuple):
    predictor: str
    """Its name in the program."""
    inputs: dict[str, Any]
    outputs: dict[str, Any]
    """As JSON values, like the inputs."""
    feedback: str

    @property
    def right(self) -> bool:
        return self.feedback == feedback.RIGHT


def lessons(item: Scored, program: dspy.Module) -> list[Lesson]:
    """One for each call whose worth is known, in order. `program` is the one that ran."""
    names = {id(predictor): name for name, predictor in program.named_predictors()}
    verdicts: dict[int, tuple[TraceStep, str]] = {}
    for call, verdict in [*_candidates_calls(item), *_judges_calls(item), *_other_calls(item)]:
        # One hypothesis can lead to several programs, and one right program vindicates it.
        if id(call) not in verdicts or verdict == feedback.RIGHT:
            verdicts[id(call)] = call, verdict
    found = [
        Lesson(names[id(predictor)], _plain(given, predictor), _plain(made, predictor), verdict)
        for (predictor, given, made), verdict in verdicts.values()
        if id(predictor) in names
    ]
    puzzle = {"puzzle": wording.puzzle(item.problem.task)}
    return found + [
        Lesson(name, puzzle, {"reply": candidate.trace}, feedback.unreadable(candidate.error))
        for candidate in item.result.candidates
        if candidate.error and candidate.trace
        if (name := names.get(id(candidate.origin.predictor)))
    ]


def _candidates_calls(item: Scored) -> Iterator[tuple[TraceStep, str]]:
    for candidate in item.result.candidates:
        if candidate.error or not candidate.chain:
            continue
        verdict, origin = _verdict(item, candidate), candidate.origin
        # What came before a repair led to a failing program, and is judged by that one.
        for call in origin.chain[len(origin.earlier) :] if candidate.repairs else origin.chain:
            outputs = call[2].values()
            code = [o.source for o in outputs if isinstance(o, Program) and type(o) is not Outline]
            if code in ([], [candidate.program]):
                yield call, verdict


def _judges_calls(item: Scored) -> Iterator[tuple[TraceStep, str]]:
    for index, expected in enumerate(item.problem.answers or ()):
        decision = item.result.decisions[index]
        offered = item.grader.best(index, [rank.value for rank in decision.ranks]) == 1
        for ballot in decision.ballots:
            first, verdict = list(ballot.picks[:1]), feedback.RIGHT
            if item.grader.best(index, first) < 1:
                verdict = feedback.misjudged(item.problem.task, index, first, expected, offered)
            yield from ((call, verdict) for call in ballot.chain)


def _other_calls(item: Scored) -> Iterator[tuple[TraceStep, str]]:
    """A predictor that belongs to no step is judged by the program's final answers."""
    result = item.result
    chains = [made.chain for made in result.candidates]
    chains += [ballot.chain for decision in result.decisions for ballot in decision.ballots]
    of_steps = {id(call) for chain in chains for call in chain}
    final = {index: tries[0] for index, tries in enumerate(result.attempts) if tries}
    verdict = _verdict(item, Candidate(answers=final))
    yield from ((call, verdict) for call in result.chain if id(call) not in of_steps)


def _verdict(item: Scored, candidate: Candidate) -> str:
    if candidate.fit and candidate.fails_training:
        return feedback.failed(*candidate.fit[:3])
    for index, expected in enumerate(item.problem.answers or ()):
        given = [candidate.answers[index]] if index in candidate.answers else []
        if candidate.asked in (None, index) and item.grader.best(index, given) < 1:
            worded = feedback.overfitted if candidate.verified else feedback.wrong
            return worded(item.problem.task, index, given, expected)
    return feedback.RIGHT


def _plain(fields: Any, predictor: Any) -> dict[str, Any]:
    """A user's predictor may take any object, such as the task, and is shown it as text."""
    return dict(json.loads(json.dumps(plain_demo(fields, predictor.signature), default=str)))
