"""Chooses the row whose answer would teach the most."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import exp

from abduce.search.text.candidates import Candidate
from abduce.search.text.problem import Problem
from abduce.search.text.rows import novelty
from abduce.search.text.term import Values


def settling_most(causes: Sequence[frozenset[int]]) -> int | None:
    """Given each row's causes of doubt, the row whose causes account for most of all the doubt."""
    counts = Counter(filter(None, causes))
    shares: Counter[int] = Counter()
    for own, count in counts.items():
        shares.update(dict.fromkeys(own, count / len(own)))
    best = max(counts, key=lambda own: round(sum(shares[cause] for cause in own), 6), default=None)
    return None if best is None else causes.index(best)


def dividing_most(problem: Problem, candidates: Sequence[Candidate], rows: list[int]) -> int | None:
    """Among `rows`, the one on which likely rules disagree most, and then the most unusual one.

    While all the answers are the same, it is the row that is likeliest to have another.
    """
    if not rows:
        return None
    weights = [exp(candidates[0].cost - item.cost) for item in candidates]
    total, same = sum(weights), problem.only_answer
    table = [*zip(*(_answers(problem, item) for item in candidates), strict=True)]
    alike: dict[tuple[str | None, ...], list[int]] = defaultdict(list)
    for at in rows:
        alike[table[at]].append(at)

    def division(answers: tuple[str | None, ...]) -> float:
        shares: dict[str | None, float] = defaultdict(float)
        for answer, weight in zip(answers, weights, strict=True):
            shares[answer] += weight / total
        # A rule that has no answer here, such as a map that lacks the key, learns from any.
        spread = 1 - sum(share**2 for answer, share in shares.items() if answer is not None)
        other = 1 - shares[same] - shares[""] - shares[None] * (not candidates[0].is_label)
        return other + spread / 4 if same else spread

    divisions = {answers: division(answers) for answers in alike}
    top = max(divisions.values())
    close = [at for answers, own in alike.items() if divisions[answers] >= 0.97 * top for at in own]
    best = candidates[0].term
    if best.has("map"):
        keys = [problem.sample.values(best.operands[0])[at] for at in close]
        return close[keys.index(Counter(keys).most_common(1)[0][0])]
    places = best.places or problem.places
    scores = novelty([problem.unlabelled[at] for at in close], problem.inputs, places)
    return close[scores.index(max(scores))]


def _answers(problem: Problem, candidate: Candidate) -> Values:
    """A missing number gets no label, which is no sign of another one."""
    term = candidate.term
    answers = problem.sample.values(term)
    if not (candidate.is_label and any(part.op.name == "number" for part in term.walk())):
        return answers
    complete = set(problem.complete(term.places))
    return tuple(y if at in complete else y or "" for at, y in enumerate(answers))
