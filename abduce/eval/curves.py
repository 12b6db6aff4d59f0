"""Accuracy against the number of samples, for each source of a run.

The figure at k is the mean over all ways to draw k of the samples that a task has, which is an
unbiased estimate of what k fresh ones would score. Every point of a curve is over the same tasks:
one with fewer than k samples uses them all, and the point counts it as `short`.
"""

import math
from collections import Counter, defaultdict
from functools import lru_cache
from statistics import fmean, median_high
from typing import Any, NamedTuple

from pydantic import BaseModel

from abduce.cache import dollars
from abduce.eval.dataset import Problem
from abduce.eval.outcome import NO_CHANNEL, TaskOutcome
from abduce.eval.runs import Run
from abduce.eval.wording import Table, percent, source_name
from abduce.tasks.settings import validated

DRAWS = 2000
"""Of k samples, to estimate the vote: ties and rival answers leave it no short formula."""
EXPLANATION = (
    "Vote is the score of a vote among that many samples of one source. Any right is "
    "the score if a right answer were always picked. Short tasks have fewer samples, and use all "
    "that they have: Any right is then a range, up to their missing samples all being right."
)


class _Line(BaseModel):
    """What a curve needs of a recording's line. The full reader would load DSPy."""

    test_index: int | None
    channel: str
    model: str
    sample: int
    answer: Any
    answered: bool
    training: tuple[int, int] | None
    cost_usd: float
    options: Any = None

    @property
    def name(self) -> str:
        """Of its sample, among those of its channel and model."""
        return f"{self.options} {self.sample}"


class Pool(NamedTuple):
    """One source's samples at one test input. A program and its repairs are one sample."""

    samples: int
    right: int
    """Those with a right answer, even from a program that fails an example."""
    right_votes: tuple[int, ...]
    """For each right answer: a lenient metric has several."""
    wrong_votes: tuple[int, ...]
    cost_usd: float = 0.0

    def any_right(self, drawn: int) -> float:
        drawn = min(drawn, self.samples)
        return 1 - math.comb(self.samples - self.right, drawn) / math.comb(self.samples, drawn)

    def vote(self, drawn: int, attempts: int) -> float:
        """The chance that a right answer is one of the vote's attempts. Ties go by lot."""
        drawn = min(drawn, self.samples)
        if not self.right_votes or min(drawn - 1, len(self.wrong_votes)) < attempts:
            # Too few wrong answers to crowd out a right one.
            return self._replace(right=sum(self.right_votes)).any_right(drawn)
        return _contested_vote(self._replace(cost_usd=0), drawn, attempts)


def curves(run: Run) -> list[dict[str, Any]]:
    """One for each source. It ends where most tasks would be short, and needs two points."""
    tasks: dict[tuple[str, str], list[list[Pool]]] = defaultdict(list)
    for outcome, folder in run.outcomes():
        if outcome.score.has_answers:
            lines = [validated(_Line, row, str(folder.path)) for row in folder.candidates(outcome)]
            for source, pools in _pools(run.dataset[outcome.score.id], outcome, lines).items():
                tasks[source].append(pools)
    found = []
    for (channel, model), pooled in sorted(tasks.items()):
        most = median_high(min(pool.samples for pool in pools) for pools in pooled)
        if most > 1:
            counts = {2**power for power in range(most.bit_length())} | {most}
            points = [_point(pooled, count, run.manifest.attempts) for count in sorted(counts)]
            found.append(
                {"channel": channel, "model": model, "tasks": len(pooled), "points": points}
            )
    return found


def title(curve: dict[str, Any]) -> str:
    return f"{source_name(curve['channel'], curve['model'])} (tasks: {curve['tasks']:,})"


def table(curve: dict[str, Any]) -> Table:
    rows = []
    for point in curve["points"]:
        ends = dict.fromkeys(percent(point[end]) for end in ("any_right", "any_right_at_most"))
        figures = percent(point["vote"]), " to ".join(ends), dollars(point["cost_usd"])
        rows.append([f"{point['samples']:,}", *figures, f"{point['short']:,}"])
    return Table(["Samples", "Vote", "Any right", "Per task", "Short"], rows)


def _pools(
    problem: Problem, outcome: TaskOutcome, lines: list[_Line]
) -> dict[tuple[str, str], list[Pool]]:
    """By source, one for each test input that it was tried on."""
    by_input = defaultdict(list)
    for line in lines:
        if line.channel not in (NO_CHANNEL, "search"):  # the search is not sampled
            by_input[line.channel, line.model, line.test_index].append(line)
    pools = defaultdict(list)
    for (channel, model, _), group in by_input.items():
        pools[channel, model].append(_pool(problem, outcome, group))
    return pools


def _pool(problem: Problem, outcome: TaskOutcome, lines: list[_Line]) -> Pool:
    right: set[str] = set()
    votes: dict[str, tuple[bool, str]] = {}
    for line in lines:
        fits = line.training is None or line.training[0] == line.training[1]
        if line.test_index is None:  # with no tests, a program is right if it fits
            is_right, answer = line.training is not None and fits, ""
        elif line.answered:
            is_right = outcome.grade(problem, line.test_index, line.answer) == 1
            answer = problem.task.kind.key(line.answer)
        else:
            continue
        if is_right:
            right.add(line.name)
        if fits:
            votes[line.name] = is_right, answer
    counts = Counter(votes.values()).most_common()
    return Pool(
        samples=len({line.name for line in lines}),
        right=len(right),
        right_votes=tuple(count for (is_right, _), count in counts if is_right),
        wrong_votes=tuple(count for (is_right, _), count in counts if not is_right),
        cost_usd=math.fsum(line.cost_usd for line in lines),
    )


def _point(tasks: list[list[Pool]], samples: int, attempts: int) -> dict[str, float]:
    def at_most(pool: Pool) -> float:
        return 1.0 if pool.samples < samples else pool.any_right(samples)

    def cost(pool: Pool) -> float:
        return pool.cost_usd * min(1, samples / pool.samples)

    return {
        "samples": samples,
        "vote": fmean(fmean(pool.vote(samples, attempts) for pool in task) for task in tasks),
        "any_right": fmean(fmean(pool.any_right(samples) for pool in task) for task in tasks),
        "any_right_at_most": fmean(fmean(map(at_most, task)) for task in tasks),
        "cost_usd": fmean(math.fsum(map(cost, task)) for task in tasks),
        "short": sum(any(pool.samples < samples for pool in task) for task in tasks),
    }


@lru_cache(maxsize=4096)
def _contested_vote(pool: Pool, drawn: int, attempts: int) -> float:
    import numpy as np

    votes = [*pool.right_votes, *pool.wrong_votes]
    groups = [*votes, pool.samples - sum(votes)]
    chance = np.random.default_rng([drawn, *groups])
    counts = chance.multivariate_hypergeometric(groups, drawn, DRAWS, method="count")
    right, wrong = np.split(counts[:, :-1], [len(pool.right_votes)], axis=1)
    best = right.max(axis=1, keepdims=True)
    places = attempts - (wrong > best).sum(axis=1)
    tied_right, tied_wrong = (right == best).sum(axis=1), (wrong == best).sum(axis=1)
    loses = np.ones(DRAWS)
    for place in range(attempts):  # each place that is left goes by lot to one of the tied
        rivals = np.maximum(tied_wrong - place, 0)
        loses *= np.where(place < places, rivals / (rivals + tied_right), 1)
    return float(((1 - loses) * (best[:, 0] > 0)).mean())
