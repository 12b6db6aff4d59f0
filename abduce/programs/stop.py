"""When a test input needs no further stage."""

import math
from collections.abc import Sequence
from typing import Any

from pydantic import PositiveFloat, PositiveInt

from abduce.programs.vote import Rank
from abduce.tasks.settings import Settings, added

PAPER_VOTES = 6
PAPER_SHARE = 0.25
ROUNDING = 1e-9


def contenders(ranks: Sequence[Rank]) -> list[Rank]:
    """The answers to one input that verified programs give, if they give several.

    The search's runners-up do not count once it, or a model's program, has chosen its first rule.
    """
    chosen = any(rank.proven and any(b.is_search for b in rank.backers) for rank in ranks)
    verified = [
        rank
        for rank in ranks
        if any(backer.verified and not (chosen and backer.rival) for backer in rank.backers)
    ]
    return verified if len(verified) > 1 else []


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
    ambiguous: bool = added(False)
    """It is as for `verified`, and another verified program differs. More samples cannot tell
    which was meant, so no judge is asked either.
    """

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
            or self.leaves_open(ranks)
        )

    def leaves_open(self, ranks: Sequence[Rank]) -> bool:
        """Whether the rule `ambiguous` is set and holds."""
        return self.ambiguous and bool(contenders(ranks)) and ranks[0].proven

    def by_weight(self, first: Any, second: Any) -> Any:
        """`lead` and `support`, from the two leading answers' weights: numbers, or arrays."""
        leads = first - second + ROUNDING >= (self.lead or math.inf)
        return leads | (first + second + ROUNDING >= (self.support or math.inf))
