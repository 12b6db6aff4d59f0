"""When a test input needs no further stage."""

import math
from collections.abc import Sequence
from typing import Any

from pydantic import PositiveFloat, PositiveInt

from abduce.programs.vote import Rank
from abduce.tasks.settings import Settings

PAPER_VOTES = 6
PAPER_SHARE = 0.25
ROUNDING = 1e-9


class Stop(Settings):
    """An input stops as soon as any one of the rules that are set holds."""

    agree: PositiveInt | None = None
    """The leading answer has this many votes."""
    lead: PositiveFloat | None = None
    """It is ahead of the runner-up by this much weight."""
    support: PositiveFloat | None = None
    """It and the runner-up have this much weight together. Both are submitted, so a contest
    between the two is not worth paying to settle.
    """
    verified: bool = False
    """It comes from a verified model-written program, or from a search that is sure."""
    paper: bool = False
    """It has six votes and over a quarter of all, and no other answer has two."""

    def reached(self, ranks: Sequence[Rank]) -> bool:
        if not ranks or not ranks[0].votes:
            return False
        first, *rest = ranks
        stands_alone = (
            first.votes >= PAPER_VOTES
            and first.votes > PAPER_SHARE * sum(rank.votes for rank in ranks)
            and all(rank.votes <= 1 for rank in rest)
        )
        return (
            (self.agree is not None and first.votes >= self.agree)
            or self.by_weight(first.weight, rest[0].weight if rest else 0)
            or (self.verified and first.proven)
            or (self.paper and stands_alone)
        )

    def by_weight(self, first: Any, second: Any) -> Any:
        """`lead` and `support`, from the two leading answers' weights: numbers, or arrays."""
        leads = first - second + ROUNDING >= (self.lead or math.inf)
        return leads | (first + second + ROUNDING >= (self.support or math.inf))
