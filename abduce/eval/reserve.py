"""Keeps part of the budget from a search, so that its result can still be measured."""

from typing import Self

from abduce.cache import dollars
from abduce.errors import BudgetError
from abduce.eval.harness import Harness

MARGIN = 1.5
MAX_SHARE = 0.5


class ReserveReached(BudgetError):
    """The search is over, and the held-out tasks can be measured."""


class Reserve:
    """A context manager around a search. Inside it the cap is lower, and after it whole again.

    A `BudgetError` that the lower cap caused leaves it as `ReserveReached`.

    Args:
        harness: Whose budget it is.
        held_out: How many tasks will be measured afterwards.
    """

    def __init__(self, harness: Harness, held_out: int) -> None:
        self._harness = harness
        self._held_out = held_out
        self._cap = harness.budget.usd

    def keep(self, usd_per_task: float) -> None:
        """Say what the programs to be measured cost a task, together. A later call replaces it."""
        # The last call is sent only if its worst case fits, however little it then costs.
        needed = MARGIN * usd_per_task * self._held_out + self._harness.dearest_call
        kept = min(needed, MAX_SHARE * self._cap) if self._held_out else 0
        self._harness.budget.usd = self._cap - kept

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        budget = self._harness.budget
        kept, budget.usd = self._cap - budget.usd, self._cap
        if kept and type(error) is BudgetError:
            raise ReserveReached(
                f"the budget of {dollars(self._cap)} ended the search early ({dollars(kept)} of it "
                "was kept for the held-out tasks). Run it again with a larger --budget to go on"
            ) from None
