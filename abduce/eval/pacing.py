"""How many tasks to have under way: enough to keep the models busy, no more than can finish."""

import dspy

from abduce.cache import dollars
from abduce.errors import BudgetError, StoppedError
from abduce.eval.program import models_of
from abduce.models import Budget
from abduce.programs import Runtime, Solver
from abduce.programs.api import build_solver
from abduce.programs.estimate import estimate
from abduce.sandbox.pool import usable_cores
from abduce.tasks import Task

MAX_THREADS = 4096
"""Each sample of each task under way waits on a thread."""
UNPLANNED_CALLS = 32
"""How many calls a program with no plan is taken to make at once."""


class Pace:
    """A task starts only if the budget can be expected to see it, and those before it, through.

    A task is first expected to cost the most that `largest` can or, for a program with no plan,
    the whole budget. As tasks end, that gives way to the dearest one seen: not to their mean,
    since the cheap ones end first.
    """

    def __init__(self, program: dspy.Module, largest: Task, runtime: Runtime) -> None:
        self.worst_call = 0.0
        self._models = models = runtime.models
        self._paid_tasks = 0
        self._dearest_task = self._worst_task = 0.0
        # Twice the cores, so that no core waits while a finished search is checked and stored.
        self._window = 2 * usable_cores()
        if not models:
            return
        used = models_of(program, runtime)
        if isinstance(program, Solver):
            items = [
                item for item in estimate(build_solver(program, runtime), largest) if item.calls
            ]
            calls, worst_task = sum(item.calls for item in items), sum(i.most_usd for i in items)
            self.worst_call = max((item.most_usd / item.calls for item in items), default=0)
        else:
            is_free = all(model.profile.is_free for model in used)
            calls, worst_task = UNPLANNED_CALLS, 0 if is_free else models.budget.usd
        slots = sum(model.profile.config.concurrency for model in used)
        self._window += min(slots, MAX_THREADS // (1 + calls))
        self._worst_task = 0 if models.offline else worst_task

    def admits(self, under_way: int) -> bool:
        if not under_way:
            return True
        if under_way >= self._window or not (self._models and self._worst_task):
            return under_way < self._window
        budget, dearest = self._models.budget, self._dearest_task
        spent, unconfirmed, _ = budget.balance()
        # The last call needs room for its worst case, however little it then costs.
        left = budget.usd - spent - unconfirmed - self.worst_call
        expected = dearest + max(0, self._worst_task - dearest) / (1 + self._paid_tasks)
        return left >= (under_way + 1) * expected

    def saw(self, cost_usd: float, dearest_call: float) -> None:
        self._paid_tasks += cost_usd > 0
        self._dearest_task = max(self._dearest_task, cost_usd)
        self.worst_call = max(self.worst_call, dearest_call)


def ran_out(halt: StoppedError | None, budget: Budget, rest_usd: float = 0) -> StoppedError | None:
    """`halt`, unless it names the budget for one more call, which is no help in a job of many.

    `rest_usd` is what the rest of the job is expected to take, if that is known.
    """
    if type(halt) is not BudgetError:
        return halt
    spent, unconfirmed, _ = budget.balance()
    if not (spent or unconfirmed):
        return halt  # not even one call fits
    said = [f"the budget of {dollars(budget.usd)} has no room for another call at its dearest"]
    used = f"{dollars(spent)} is spent, earlier runs of this job included"
    if unconfirmed:
        used += (
            f", and {dollars(unconfirmed)} is unconfirmed: a dropped call may have been billed, "
            f"so it counts as if it had used all of max_tokens. {budget.unconfirmed_advice()}"
        )
    said += [used, "Run the same command with a larger --budget to go on"]
    if rest_usd:
        enough = float(f"{spent + unconfirmed + rest_usd:.2g}")
        said[-1] += f": at the rate so far, about {dollars(enough)}" * (enough > budget.usd)
    return BudgetError(". ".join(said))
