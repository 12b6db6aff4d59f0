"""Runs programs on a task, in the sandbox, and says how they did."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from abduce.cache import digest
from abduce.cache.runs import recall, remember
from abduce.programs.candidate import Candidate, Fit
from abduce.sandbox import Outcome, audit
from abduce.signatures import wording
from abduce.tasks import Task, Value

if TYPE_CHECKING:
    from abduce.programs.job import Job


@dataclass(frozen=True)
class Checker:
    task: Task
    job: "Job"

    def checked(self, candidate: Candidate, program: str, *, trusted: bool = False) -> Candidate:
        """`candidate` with `program`, how that fits the examples, and its answers."""
        task, kind = self.task, self.task.kind
        inputs = [*(example.input for example in task.train), *task.test]
        outcomes = [self._typed(outcome) for outcome in self._run(program, inputs, trusted)]
        keys = [None if outcome.error else kind.key(outcome.value) for outcome in outcomes]
        wrong = [at for at, pair in enumerate(task.train) if keys[at] != kind.key(pair.output)]
        failure = ""
        if wrong:
            first = outcomes[wrong[0]]
            failure = wording.failure(task, wrong[0], first.value, first.error)
        size = len(task.train)
        fit = Fit(size - len(wrong), size, failure, digest(keys[:size]))
        answers = {at: out.value for at, out in enumerate(outcomes[size:]) if not out.error}
        candidate = replace(candidate, program=program, fit=fit, answers=answers)
        if trusted and len(wrong) == 1 and not outcomes[wrong[0]].error:
            candidate = replace(candidate, odd=(wrong[0], outcomes[wrong[0]].value))
        return candidate if wrong or trusted else self._audited(candidate, program, fit)

    def printed(self, code: str, variables: dict[str, Value]) -> str:
        """What a model's experiment prints. Kept, since the next request quotes it."""
        key = self._key("script", code, variables)
        if (stored := recall(key)) is not None:
            return str(stored)
        output = self.job.runtime.sandbox.script(
            code, variables, as_array=self.task.kind.takes_array
        )
        remember(key, output)
        return output

    def _audited(self, candidate: Candidate, program: str, fit: Fit) -> Candidate:
        """A program that only looks its examples up, or is unsteady, passes none of them."""
        task, sandbox = self.task, self.job.runtime.sandbox
        found = audit(sandbox, program, task.train, task.test, as_array=task.kind.takes_array)
        if not found.fault:
            return candidate
        self.job.notes.add(f"A program gave every example's output, but {found.fault}.")
        failure = (
            f"It gives every example's output, but {found.fault}. Write one rule that works each "
            "output out from its input alone, and that holds for inputs you have not seen."
        )
        answers = {at: value for at, value in candidate.answers.items() if at in found.answers}
        fit = fit._replace(passed=0, failure=failure, fault=found.fault)
        return replace(candidate, fit=fit, answers=answers)

    def _run(self, program: str, inputs: list[Value], trusted: bool) -> list[Outcome]:
        key = None if trusted else self._key("run", program, inputs)
        if key and (stored := recall(key)):
            return [Outcome(*outcome) for outcome in stored]
        as_array = self.task.kind.takes_array
        outcomes = self.job.runtime.sandbox.run(program, inputs, as_array=as_array, trusted=trusted)
        mishaps = {outcome.error for outcome in outcomes if outcome.transient and outcome.error}
        # A program that sleeps will sleep again; a killed sandbox is no fault of the program.
        if faults := {error for error in mishaps if trusted or not error.startswith("Timeout")}:
            self.job.incomplete = True
            self.job.notes.update({f"A program could not be checked: {error}" for error in faults})
        if key and not mishaps:
            remember(key, [[outcome.value, outcome.error] for outcome in outcomes])
        return outcomes

    def _key(self, *request: Value) -> str:
        return digest(*request, self.task.kind.takes_array, self.job.runtime.sandbox.key)

    def _typed(self, outcome: Outcome) -> Outcome:
        if outcome.error:
            return outcome
        value = self.task.kind.coerce(outcome.value)
        if fault := self.task.kind.output_fault(value):
            return Outcome(error=f"it returned {wording.clipped(repr(value), 200)}, which {fault}")
        return Outcome(value)
