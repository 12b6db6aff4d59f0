"""From candidates, or from whatever a user's program returns, to a `Result`."""

from collections.abc import Iterable, Sequence
from typing import Any

import dspy

from abduce.errors import InputError
from abduce.programs.candidate import Candidate
from abduce.programs.job import Job, extend_trace
from abduce.programs.result import Decision, Result, conclude
from abduce.programs.vote import tally
from abduce.tasks import Task, Value
from abduce.tasks.task import plain


def select(
    task: Task,
    candidates: Iterable[Candidate],
    *,
    decisions: Sequence[Decision] | None = None,
    need_function: bool = False,
) -> Result:
    """The result of a vote among candidates. Only the calls behind it stay in DSPy's trace.

    Args:
        task: The task that they answer.
        candidates: From any steps. Ties go to the earlier.
        decisions: For each test input, a choice already made, in place of the vote's.
        need_function: Take every answer from the one best program.

    Example:
        result = abduce.select(task, abduce.Write(n=4)(task=task).candidates)
    """
    candidates = list(candidates)
    job = Job.current()
    # Steps that were called outside any job have each kept their own record.
    if others := {other for item in candidates for other in item.origin.jobs} - {job.outermost}:
        job, own = Job(job.runtime), job
        for other in (own, *others):
            job.add(other)
    if decisions is None:
        votes = [tally(task.kind, candidates, index) for index in range(len(task.test))]
        decisions = [Decision([rank.value for rank in ranks[:2]], ranks, []) for ranks in votes]
    result = conclude(task, job, candidates, list(decisions), need_function=need_function)
    if job.trace and (trace := dspy.settings.trace):
        ours = set(map(id, job.trace))
        trace[:] = [step for step in trace if id(step) not in ours]
    extend_trace(result.chain)
    return result


def result_of(task: Task, output: Any, candidates: Sequence[Candidate] | None = None) -> Result:
    """What a program or a selector returned, with the current job's costs."""
    job = Job.current()
    has_fields = isinstance(output, dspy.Example | dict)
    fields = dict(output.items()) if has_fields else {"answers": output}
    attempts = _attempts(task, fields)
    if candidates is None:
        if attempts is None and "candidates" not in fields:
            raise InputError("a program must return a prediction with `answers` or `candidates`")
        candidates = list(fields.get("candidates") or _given(attempts or [], job))
    if attempts is None:
        return select(task, candidates)
    ballots = [decision.ballots for decision in fields.get("decisions", ())]
    decisions = [
        Decision(tries, tally(task.kind, candidates, index), ballots[index] if ballots else [])
        for index, tries in enumerate(attempts)
    ]
    return select(task, candidates, decisions=decisions)


def _attempts(task: Task, fields: dict[str, Any]) -> list[list[Value]] | None:
    """Up to two for each test input, of the task's kind. `answers` outranks a stale `attempts`."""
    attempts, answers = fields.get("attempts"), fields.get("answers")
    if hasattr(answers, "tolist"):
        answers = plain(answers)
    if not isinstance(answers, list | tuple | None):
        raise InputError("a program's `answers` must be a list, with one for each test input")
    if answers is not None and list(answers) != [next(iter(t), None) for t in attempts or ()]:
        attempts = [[] if answer is None else [answer] for answer in answers]
    if attempts is None:
        return None if answers is None else [[] for _ in task.test]
    padded: list[Any] = [*attempts, *[[]] * len(task.test)][: len(task.test)]
    typed = [[task.kind.coerce(plain(value)) for value in tries[:2]] for tries in padded]
    return [[value for value in tries if not task.kind.output_fault(value)] for tries in typed]


def _given(attempts: list[list[Value]], job: Job) -> list[Candidate]:
    """Bare answers as candidates, so that they are recorded and reported like any others."""
    model = min((call.model for call in job.calls), default="")
    return [
        Candidate("program", model, number, {index: value}, asked=index)
        for index, tries in enumerate(attempts)
        for number, value in enumerate(tries)
    ]
