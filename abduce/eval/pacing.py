"""How many tasks to have under way: enough to keep the models busy, no more than can finish."""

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
        self._worst_call = max((item.most_usd / item.calls for item in items), default=0)
        self._paid_tasks = 0
        self._dearest = 0.0

    def admits(self, under_way: int) -> bool:
        if not under_way:
            return True
        if under_way >= self._window or not self._worst_task:
            return under_way < self._window
        spent, unconfirmed, _ = self._budget.balance()
        # The last call needs room for its worst case, however little it then costs.
        left = self._budget.usd - spent - unconfirmed - self._worst_call
        expected = self._dearest + max(0, self._worst_task - self._dearest) / (1 + self._paid_tasks)
        return left >= (under_way + 1) * expected

    def saw(self, cost_usd: float) -> None:
        self._paid_tasks += cost_usd > 0
        self._dearest = max(self._dearest, cost_usd)
