"""Fills a pool from live models, in a few rounds, with the samples that tell the most.

It goes by list prices and never by what was paid, so a warm cache gives the same pool.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean

from abduce.eval import Problem
from abduce.eval.harness import Harness, Scored
from abduce.optimize.tuning.cascade import FREE_USD, MOST_SOURCES
from abduce.optimize.tuning.pool import Pool
from abduce.optimize.tuning.search import Search
from abduce.optimize.tuning.sources import repeated
from abduce.programs import Plan, Solver
from abduce.programs.parallel import each
from abduce.programs.plan import Select, Stage
from abduce.programs.source import Source
from abduce.programs.stop import Stop
from abduce.programs.vote import tally, vote_weight

PRICING_TASKS = 3
PROBE_TASKS = 20
PROBE_SHARE = 0.2
"""Of the money that is left, the most for one round on those tasks."""
FIRST_SAMPLES = 4
ROUND_PRICES = 2
"""In one round a source gets at most so many times the price, for each task."""
JUDGES = 3
SETTLED_LEAD = 3
"""More samples of the same source would only say the same. After only two, they need but agree."""
SOLVED = Stop(verified=True, agree=2)
"""If that answer is right, no plan needs a dear source there."""


class Buyer:
    """Spends at most `money` on `problems`, for plans that may cost `price` a task."""

    def __init__(
        self,
        harness: Harness,
        start: Solver,
        problems: Sequence[Problem],
        price: float,
        money: float,
    ) -> None:
        self._harness, self._start, self._price, self._money = harness, start, price, money
        self._problems = self._hard = problems
        self._runs: dict[Source, dict[str, Scored]] = {}
        self._counts: Counter[tuple[Source, str]] = Counter()
        self._judged: dict[str, list[Scored]] = {}
        self.ran_short = False
        """Whether more money would have bought more."""

    def rounds(self, sources: Sequence[Source]) -> Iterator[None]:
        """Pauses whenever the pool has grown."""
        free = [source for source in sources if not source.needs()]
        self._run({(source, 1): self._problems for source in free})
        hard = [item for item in self._problems if not self._is_solved(item, free)]
        self._hard = hard or self._problems[:PRICING_TASKS]
        unpriced = [source for source in sources if source.needs()]
        # The start's first source goes ahead, so that there is a plan however little money is left.
        if (paid := self._priced(unpriced[:1])) and not self._is_dear(paid[0]):
            self._order([(paid[0], self._hard, 1)])
            yield
        if not self.ran_short:
            paid = sorted(paid + self._priced(unpriced[1:]), key=self._usd)
        if (refused := self._harness.refused) and not paid:
            raise refused[min(refused)]
        # A dear source waits until cheaper ones leave few enough tasks for it.
        probe, depths = self._hard[:PROBE_TASKS], Counter[Source]()
        self._round(paid, probe, depths, PROBE_SHARE)
        self._round([item for item in paid[1:] if not depths[item]], probe, depths, PROBE_SHARE)
        probed = [source for source in paid if depths[source]]
        useful = self._useful(probed) + self._ablest(probed)
        kept = growing = [source for source in paid if source in useful or not depths[source]]
        depths.clear()
        while growing and not self.ran_short:
            before = {source: self._score(source) for source in growing if depths[source]}
            self._round(growing, self._hard, depths)
            yield
            if not before:
                self._try_judges()
            useful = self._useful([source for source in kept if depths[source]])
            gaining = [s for s in growing if s in useful and self._score(s) > before.get(s, -1)]
            growing = gaining and [s for s in kept if s in gaining or not depths[s]]

    def pool(self) -> Pool:
        """Of the tasks up to the first that the money did not reach."""
        reached = {id for source, runs in self._runs.items() if source.needs() for id in runs}
        missed = [item for item in self._hard if reached and item.task.id not in reached]
        problems = self._problems[: self._problems.index(missed[0])] if missed else self._problems
        drawn = {
            source: {id: run.result.candidates for id, run in runs.items()}
            for source, runs in self._runs.items()
        }
        return Pool(self._harness, problems, drawn, self._judged)

    def _priced(self, sources: Sequence[Source]) -> list[Source]:
        """Those that apply to these tasks and that the provider serves."""
        for first in range(0, min(len(self._hard), PROBE_TASKS), PRICING_TASKS):
            self._run({(source, 1): self._hard[first:][:PRICING_TASKS] for source in sources})
            for source in sources:
                results = [run.result for run in self._runs[source].values()]
                if all(result.halt or not result.candidates for result in results):
                    del self._runs[source]
            if served := [source for source in sources if source in self._runs]:
                return served
        return []

    def _round(
        self,
        sources: Sequence[Source],
        tasks: Sequence[Problem],
        depths: Counter[Source],
        share: float = 1,
    ) -> None:
        """Each source's first samples or, on the tasks that it leaves in doubt, as many again."""
        money = ROUND_PRICES * self._price * len(self._problems) * len(tasks) / len(self._hard)
        wanted = []
        for source in sources:
            depth = depths[source]
            chosen = self._in_doubt(source, tasks, depth)
            affordable = (money + FREE_USD) // max(self._usd(source) * len(chosen), FREE_USD**2)
            if not any(depths.values()):
                chosen, affordable = tasks, max(affordable, 2)  # the cheapest is always measured
            most = min(max(source.tunable.get("samples", [MOST_SOURCES])), MOST_SOURCES)
            depths[source] += int(min(depth or FIRST_SAMPLES, affordable, most - depth))
            wanted.append((source, chosen, depths[source]))
        self._order(wanted, share)

    def _order(self, wanted: list[tuple[Source, Sequence[Problem], int]], share: float = 1) -> None:
        """So many samples of each source on those tasks, for at most this share of the money.

        Short of it, every first sample comes before any second, and sources get equal parts.
        """
        samples = []
        for source, tasks, count in wanted:
            usd = self._usd(source, repairs=True)
            for place, task in enumerate(tasks):
                numbers = range(self._counts[source, task.task.id], count)
                samples += [((n * usd, place), usd, source, task, n + 1) for n in numbers]
        left, counts = max(0, self._left() * share), {}
        for _, usd, source, task, count in sorted(samples, key=lambda item: item[0]):
            if (left := left - usd) < 0:
                self.ran_short |= share == 1
                break
            counts[source, task.task.id] = task, count
        orders = defaultdict(list)
        for (source, _), (task, count) in counts.items():
            orders[source, count].append(task)
        self._run(orders)

    def _in_doubt(self, source: Source, tasks: Sequence[Problem], depth: int) -> Sequence[Problem]:
        usd, runs = self._usd(source), self._runs[source]
        if self._is_dear(source):
            cheaper = [other for other in self._runs if self._usd(other) < usd]
            # A plan may keep to one channel, and needs this source wherever that one fails.
            cheaper = [other for other in cheaper if other.channel == source.channel] or cheaper
            tasks = [task for task in tasks if not self._is_solved(task, cheaper)]
        settled = Stop(lead=min(max(2, depth), SETTLED_LEAD))
        return [task for task in tasks if not (depth and _stops(runs.get(task.task.id), settled))]

    def _useful(self, sources: Sequence[Source]) -> list[Source]:
        """The cheapest, and each that does better on some task than all the cheaper ones kept."""
        useful, best = list[Source](), defaultdict[str, float](float)
        for source in sorted(sources, key=lambda item: self._spent(item) / len(self._runs[item])):
            # A right answer that loses the vote counts for something: a judge may pick it.
            worth = {id: r.score.score + r.score.oracle for id, r in self._runs[source].items()}
            if not useful or any(value > best[id] for id, value in worth.items()):
                useful.append(source)
                best |= {id: max(value, best[id]) for id, value in worth.items()}
        return useful

    def _ablest(self, sources: Sequence[Source]) -> list[Source]:
        """Each whose samples are worth more than those of all cheaper ones, on the same tasks.

        A probe may hold no task that needs such a source, though one task in ten does.
        """

        def worth(source: Source, ids: Iterable[str]) -> float:
            return sum(_right_votes(self._runs[source][i]) / self._counts[source, i] for i in ids)

        def beats(source: Source, other: Source) -> bool:
            ids = sorted(self._runs[source].keys() & self._runs[other].keys())
            return worth(source, ids) > worth(other, ids)

        ranked = sorted(sources, key=self._usd)
        return [s for at, s in enumerate(ranked) if all(beats(s, other) for other in ranked[:at])]

    def _try_judges(self) -> None:
        """One judge of each model on a few tasks; then, if one beats the vote, a panel on all."""
        plan, probe = Search(self.pool(), self._price).widest(), self._problems[:PROBE_TASKS]
        names = self._start.runtime.backend.names()
        if not plan or self._left() * PROBE_SHARE < self._price * len(probe) * len(names):
            return

        def judged(model: str, judges: int, tasks: Sequence[Problem]) -> list[Scored]:
            select = Select(by="judge", model=model, judges=judges)
            solver = self._start.with_plan(plan.model_copy(update={"select": select}))
            runs = self._harness.run(solver, tasks)
            self._money -= _judges_usd(runs)
            return runs

        voted = self._harness.run(self._start.with_plan(plan), probe)
        tried = dict(zip(names, each(lambda name: judged(name, 1, probe), names), strict=True))
        for model, runs in tried.items():
            usd = _judges_usd(runs) / len(probe)
            judges = int(min(JUDGES, self._left() / 2 / max(usd * len(self._problems), FREE_USD)))
            if judges > 0 and usd <= self._price and _total(runs) > _total(voted):
                self._judged[model] = judged(model, judges if usd else JUDGES, self._problems)

    def _run(self, orders: Mapping[tuple[Source, int], Sequence[Problem]]) -> None:
        """All at once. The cache has each source's earlier samples."""

        def run(order: tuple[Source, int]) -> list[Scored]:
            plan = Plan(stage=(Stage(sources=tuple(repeated(*order))),))
            return self._harness.run(self._start.with_plan(plan), orders[order])

        for (source, count), runs in zip(orders, each(run, orders), strict=True):
            for item in runs:
                self._runs.setdefault(source, {})[item.problem.task.id] = item
                self._counts[source, item.problem.task.id] = count

    def _is_dear(self, source: Source) -> bool:
        """Whether no plan can afford it on every task."""
        return self._usd(source) * len(self._hard) > self._price * len(self._problems)

    def _is_solved(self, task: Problem, sources: Sequence[Source]) -> bool:
        runs = (self._runs[source].get(task.task.id) for source in sources)
        return any(_stops(run, SOLVED, rightly=True) for run in runs)

    def _usd(self, source: Source, *, repairs: bool = False) -> float:
        """What one sample costs a task."""
        return fmean(
            sum(item.cost.usd for item in run.result.candidates if repairs or not item.repairs)
            / self._counts[source, id]
            for id, run in self._runs[source].items()
        )

    def _score(self, source: Source) -> float:
        return _total(self._runs[source].values())

    def _spent(self, source: Source) -> float:
        return sum(run.score.cost_usd for run in self._runs[source].values())

    def _left(self) -> float:
        return self._money - sum(map(self._spent, self._runs))


def _stops(run: Scored | None, stop: Stop, *, rightly: bool = False) -> bool:
    """With no repair counted, since a plan may do without them."""
    if run is None:
        return False
    task, drafts = run.problem.task, [item for item in run.result.candidates if not item.repairs]
    votes = enumerate(tally(task.kind, drafts, index) for index in range(len(task.test)))
    return all(
        stop.reached(ranks) and (not rightly or run.grader.best(index, [ranks[0].value]) == 1)
        for index, ranks in votes
    )


def _right_votes(run: Scored) -> float:
    """The weight that its candidates, repairs aside, give to right answers."""
    return sum(
        vote_weight(item, index) * run.grader.best(index, [answer])
        for item in run.result.candidates
        if not (item.repairs or item.fails_training)
        for index, answer in item.answers.items()
    )


def _total(runs: Iterable[Scored]) -> float:
    return sum(run.score.score for run in runs)


def _judges_usd(runs: Sequence[Scored]) -> float:
    return sum(
        call.cost_usd for run in runs for call in run.result.receipts if call.step == "judge"
    )
