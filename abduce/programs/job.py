"""One task being solved: what it has cost, what went wrong, and how it runs things at once."""

import contextvars
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from abduce.cache import digest
from abduce.cache.runs import recall, remember
from abduce.errors import StoppedError
from abduce.programs.candidate import Call, Candidate, Fit
from abduce.programs.runtime import Runtime
from abduce.sandbox import Outcome
from abduce.signatures import wording
from abduce.tasks import Task, Value

MAX_THREADS = 128

T = TypeVar("T")
R = TypeVar("R")


@dataclass
class Job:
    task: Task
    runtime: Runtime
    open: list[int]
    """The test inputs that no stop rule has settled."""
    calls: list[Call] = field(default_factory=list)
    failed_calls: list[str] = field(default_factory=list)
    notes: set[str] = field(default_factory=set)
    shortfall: list[int] = field(default_factory=list)
    """In a replay: numbers of candidates that were asked for and never recorded."""
    halt: StoppedError | None = None
    incomplete: bool = False
    """Something that may work another time did not, so the result is not final."""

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
        return replace(candidate, program=program, fit=fit, answers=answers)

    def printed(self, code: str, variables: dict[str, Value]) -> str:
        """What a model's experiment prints. Kept, since the next request quotes it."""
        key = self._key("script", code, variables)
        if (stored := recall(key)) is not None:
            return str(stored)
        output = self.runtime.sandbox.script(code, variables, as_array=self.task.kind.takes_array)
        remember(key, output)
        return output

    def _run(self, program: str, inputs: list[Value], trusted: bool) -> list[Outcome]:
        key = None if trusted else self._key("run", program, inputs)
        if key and (stored := recall(key)):
            return [Outcome(*outcome) for outcome in stored]
        as_array = self.task.kind.takes_array
        outcomes = self.runtime.sandbox.run(program, inputs, as_array=as_array, trusted=trusted)
        mishaps = {outcome.error for outcome in outcomes if outcome.transient and outcome.error}
        # A program that sleeps will sleep again; a killed sandbox is no fault of the program.
        if faults := {error for error in mishaps if trusted or not error.startswith("Timeout")}:
            self.incomplete = True
            self.notes |= {f"A program could not be checked: {error}" for error in faults}
        if key and not mishaps:
            remember(key, [[outcome.value, outcome.error] for outcome in outcomes])
        return outcomes

    def _key(self, *request: Value) -> str:
        return digest(*request, self.task.kind.takes_array, vars(self.runtime.sandbox.limits))

    def _typed(self, outcome: Outcome) -> Outcome:
        if outcome.error:
            return outcome
        value = self.task.kind.coerce(outcome.value)
        if fault := self.task.kind.output_fault(value):
            return Outcome(error=f"it returned {wording.clipped(repr(value), 200)}, which {fault}")
        return Outcome(value)


def each(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` on every item at once, with the results in the items' order.

    The threads carry DSPy's context, and are daemons so that an interrupt can abandon them.
    """
    numbered = list(enumerate(items))
    if len(numbered) <= 1:
        return [work(item) for _, item in numbered]
    pending = iter(numbered)
    results: dict[int, Any] = {}
    errors: list[BaseException] = []

    def drain() -> None:
        for index, item in pending:
            if errors:
                return
            try:
                results[index] = work(item)
            except BaseException as error:
                errors.append(error)

    threads = [
        threading.Thread(target=contextvars.copy_context().run, args=(drain,), daemon=True)
        for _ in numbered[:MAX_THREADS]
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]
    return [results[index] for index, _ in numbered]
