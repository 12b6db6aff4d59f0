"""How many tasks to have under way: enough to keep the models busy, no more than can finish."""

from abduce.cache import dollars
from abduce.errors import BudgetError, StoppedError
from abduce.models import Budget
from abduce.programs import Solver
from abduce.programs.estimate import estimate
from abduce.sandbox.pool import usable_cores
from abduce.tasks import Task

MAX_THREADS = 4096
"""Each sample of each task under way waits on a thread."""


class Pace:
    """A task starts only if the budget can be expected to see it, and those before it, through.

    A task is first expected to cost the most that `largest` can. As tasks end, that gives way to
    the dearest one seen: not to their mean, since the cheap ones end first.
    """

    def __init__(self, solver: Solver, largest: Task, budget: Budget) -> None:
        self._budget = budget
        runtime = solver.runtime
        items = [item for item in estimate(solver, largest) if item.calls]
        slots = sum(runtime.profile(name).config.concurrency for name in solver.model_names())
        by_threads = MAX_THREADS // (1 + sum(item.calls for item in items))
        # Twice the cores, so that no core waits while a finished search is checked and stored.
        self._window = min(slots, by_threads) + 2 * usable_cores()
        pays = runtime.models and not runtime.models.offline
        self._worst_task = sum(item.most_usd for item in items) if pays else 0
        self.worst_call = max((item.most_usd / item.calls for item in items), default=0)
        self._paid_tasks = 0
        self._dearest = 0.0

    def admits(self, under_way: int) -> bool:
        if not under_way:
            return True
        if under_way >= self._window or not self._worst_task:
            return under_way < self._window
        spent, unconfirmed, _ = self._budget.balance()
        # The last call needs room for its worst case, however little it then costs.
        left = self._budget.usd - spent - unconfirmed - self.worst_call
        expected = self._dearest + max(0, self._worst_task - self._dearest) / (1 + self._paid_tasks)
        return left >= (under_way + 1) * expected

    def saw(self, cost_usd: float) -> None:
        self._paid_tasks += cost_usd > 0
        self._dearest = max(self._dearest, cost_usd)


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
            "so it counts as if it had used all of max_tokens"
        )
    said += [used, "Run the same command with a larger --budget to go on"]
    if rest_usd:
        enough = float(f"{spent + unconfirmed + rest_usd:.2g}")
        said[-1] += f": at the rate so far, about {dollars(enough)}" * (enough > budget.usd)
    return BudgetError(". ".join(said))
