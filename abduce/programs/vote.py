"""Ranks the answers to one test input by the summed weight of their candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

from abduce.programs.candidate import Candidate
from abduce.tasks import Kind, Value

VERIFIED_WEIGHT = 2.0
DIRECT_WEIGHT = 1.0
DOUBTFUL_SEARCH_WEIGHT = 0.5
RIVAL_SEARCH_WEIGHT = 0.25


@dataclass(frozen=True)
class Rank:
    key: str
    value: Value
    backers: tuple[Candidate, ...]
    """In plan order."""
    votes: int
    """How many backers count: a program that fails a training example does not."""
    weight: float
    proven: bool
    """Whether a verified model-written program, or a sure search result, backs it."""


def tally(kind: Kind, candidates: Sequence[Candidate], index: int) -> list[Rank]:
    """The distinct answers, best first.

    Answers that only failing programs gave come last, by the examples those pass. Ties break by
    the order of `candidates`, which is the plan's and never that of arrival.
    """
    groups: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        if index in candidate.answers:
            groups.setdefault(kind.key(candidate.answers[index]), []).append(candidate)
    ranks = []
    for key, backers in groups.items():
        counted = [backer for backer in backers if not backer.fails_training]
        weight = round(sum(vote_weight(backer, index) for backer in counted), 9)
        proven = any(_proves(backer, index) for backer in counted)
        ranks.append(
            Rank(key, backers[0].answers[index], tuple(backers), len(counted), weight, proven)
        )
    return sorted(ranks, key=_standing, reverse=True)


def vote_weight(candidate: Candidate, index: int) -> float:
    if _proves(candidate, index):
        return candidate.weight * VERIFIED_WEIGHT
    if candidate.is_search:
        return candidate.weight * (
            RIVAL_SEARCH_WEIGHT if candidate.rival else DOUBTFUL_SEARCH_WEIGHT
        )
    return candidate.weight * DIRECT_WEIGHT


def leading_share(ranks: Sequence[Rank]) -> float:
    """The first answer's share of the vote; of the failing programs, if nothing else voted."""
    total = sum(rank.weight for rank in ranks)
    if total:
        return ranks[0].weight / total
    return len(ranks[0].backers) / sum(len(rank.backers) for rank in ranks)


def _proves(candidate: Candidate, index: int) -> bool:
    return candidate.verified and (not candidate.is_search or index in candidate.sure)


def _standing(rank: Rank) -> tuple[bool, float, int]:
    if rank.votes:
        return True, rank.weight, 0
    return False, max(backer.fit.passed for backer in rank.backers if backer.fit), len(rank.backers)
