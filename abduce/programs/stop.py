"""When a test input needs no further stage."""

from collections.abc import Sequence

from pydantic import PositiveFloat, PositiveInt

from abduce.programs.vote import Rank
from abduce.tasks.settings import Settings

PAPER_VOTES = 6
PAPER_SHARE = 0.25


class Stop(Settings):
    """An input stops as soon as any one of the rules that are set holds."""

    agree: PositiveInt | None = None
    """The leading answer has this many votes."""
    lead: PositiveFloat | None = None
    """It is ahead of the runner-up by this much weight."""
    verified: bool = False
    """It comes from a verified model-written program, or from a search that is sure."""
    paper: bool = False
    """It has six votes and over a quarter of all, and no other answer has two."""

    def reached(self, ranks: Sequence[Rank]) -> bool:
        if not ranks or not ranks[0].votes:
            return False
        first, *rest = ranks
        margin = round(first.weight - (rest[0].weight if rest else 0), 9)
        stands_alone = (
            first.votes >= PAPER_VOTES
            and first.votes > PAPER_SHARE * sum(rank.votes for rank in ranks)
            and all(rank.votes <= 1 for rank in rest)
        )
        return (
            (self.agree is not None and first.votes >= self.agree)
            or (self.lead is not None and margin >= self.lead)
            or (self.verified and first.proven)
            or (self.paper and stands_alone)
        )
