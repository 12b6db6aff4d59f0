"""Live tuning in simulated worlds. It proves the statistics, and says nothing of real accuracy.

`python -m benchmarks.tuning_worlds` prints the table of docs/tune.md. The purchase, the study and
the finalists are tune's own. Their samples come from a deep simulated recording, not a server.
"""

import math
import sys
import warnings
from itertools import permutations, product
from random import Random
from statistics import fmean
from typing import NamedTuple
from unittest.mock import patch

import optuna

from abduce.eval import Metric, Problem
from abduce.eval.harness import Harness
from abduce.optimize.tuning import pool as pools
from abduce.optimize.tuning import sources
from abduce.optimize.tuning.buying import Buyer
from abduce.optimize.tuning.cascade import Choices, Offer, fill, growing
from abduce.optimize.tuning.finalists import Race
from abduce.optimize.tuning.options import PRUNERS, SAMPLERS, TRIALS
from abduce.optimize.tuning.pool import Pool
from abduce.optimize.tuning.search import Search
from abduce.programs import Candidate, Plan, Recording, Runtime, Solver
from abduce.programs.candidate import Cost, Fit
from abduce.programs.plan import Select
from abduce.programs.recording import Line, lines
from abduce.programs.stop import Stop

TUNING_TASKS = 56
"""What 80 tasks leave once 30% are held out."""
FRESH_TASKS = 1000
SEEDS = range(15)
STOPS = Stop(verified=True, agree=2), Stop(verified=True, agree=3), Stop(lead=3)


class Sampler(NamedTuple):
    channel: str
    model: str
    ability: float
    """The log-odds of a right answer on an average task."""
    usd: float
    depth: int
    lure: float = 0
    """How often a wrong answer is the task's one tempting mistake, or a wrong program fits."""


WORLDS = {
    "Programs that can be checked": (12, 2, [
        Sampler("code", "cheap", -1.5, 1, 16, 0.03),
        Sampler("code", "dear", 1.2, 12, 6, 0.03),
        Sampler("text", "cheap", -1.5, 0.7, 8, 0.3),
    ]),
    "Direct answers, one attempt": (8, 1, [
        Sampler("text", "cheap", -0.3, 1, 16, 0.25),
        Sampler("text", "dear", 1.5, 8, 8, 0.25),
    ]),
    "A cheap model that is confidently wrong": (14, 1, [
        Sampler("text", "cheap", -0.5, 1, 8, 0.9),
        Sampler("code", "cheap", -2, 1.5, 8, 0.3),
        Sampler("code", "dear", 0.8, 6, 8, 0.02),
    ]),
}  # fmt: skip


def simulated(samplers: list[Sampler], count: int, seed: int) -> dict[str, list[Candidate]]:
    """By task. The right answer is 0, and a failing program has up to two repairs."""
    dice, made = Random(seed), {}
    for number in range(count):
        difficulty, size = dice.gauss(0, 2), math.exp(dice.gauss(0, 0.3))
        knack = {item.model: dice.gauss(0, 1) for item in samplers}
        made[str(number)] = candidates = []
        for item in samplers:
            chance = 1 / (1 + math.exp(difficulty - item.ability - knack[item.model]))
            for sample, is_code in product(range(item.depth), [item.channel == "code"]):
                for repairs in range(3 if is_code else 1):
                    is_right = dice.random() < chance * (0.6 if repairs else 1)
                    is_lured = dice.random() < item.lure
                    wrong = 1 if is_lured and not is_code else dice.randrange(2, 1000)
                    fit = Fit(int(is_right or is_lured), 1) if is_code else None
                    own = {"program": "pass", "fit": fit} if fit else {"asked": 0}
                    own |= {"repairs": repairs, "cost": Cost(item.usd * size), "variant": {}}
                    answers = {0: 0 if is_right else wrong}
                    candidates.append(Candidate(item.channel, item.model, sample, answers, **own))
                    if fit and fit.passed:
                        break
    return made


def problems(count: int) -> list[Problem]:
    """No answer breaks a pattern of this example, so checking one tells nothing."""
    task = {"train": [{"input": -1, "output": -1}], "test": [{"input": -2, "output": 0}]}
    return [Problem.parse(task, id=str(number)) for number in range(count)]


def tuned(samplers: list[Sampler], price: float, metric: Metric, seed: int) -> list[Plan]:
    """With the default number of trials, and with one."""
    tasks, made = problems(TUNING_TASKS), simulated(samplers, TUNING_TASKS, seed)
    rows = (Line(**row) for item in tasks for row in lines(item.task, made[item.task.id]))
    start = Solver("direct", Runtime(recording=Recording(rows), seed=seed))
    plans = []
    with Harness(start.runtime, metric) as harness:
        buyer = Buyer(harness, start, tasks, price, math.inf)
        list(buyer.rounds(list(sources.recorded(made))))
        for trials in (TRIALS, 1):
            search, storage = Search(buyer.pool(), price), optuna.storages.InMemoryStorage()
            list(search.optimize(storage, "", trials, lambda n: SAMPLERS["tpe"](1000 * seed + n)))
            race = Race(harness, start, price, PRUNERS["wilcoxon"]())
            plans.append(race.winner(search.finalists(), tasks) or search.best(price))
    return plans


def measured(pool: Pool, plan: Plan) -> tuple[float, float]:
    places = {(item.source.channel, item.source.model): at for at, item in enumerate(pool.samples)}
    offers = []
    for stage in plan.stage:
        for source in stage.sources:
            offers += [
                Offer(places[source.channel, source.model], source, 0, Stop())
            ] * source.samples
        offers[-1] = offers[-1]._replace(stop=stage.stop)
    # At prices that double, no two offers share a stage.
    offers = [offer._replace(usd=2.0**at) for at, offer in enumerate(offers)]
    cascade = fill(pool, Choices(offers, Select()), math.inf, trim=False)
    return cascade.scores.mean(), cascade.costs.mean()


def best_cascade(pool: Pool, price: float) -> float:
    """Of some samples of one source and then of a dearer one, chosen on the fresh tasks."""
    best = 0.0
    for (first, a), (second, b) in permutations(enumerate(pool.samples), 2):
        repairs = {0, getattr(b.source, "repairs", 0)} if a.price(0) < b.price(0) else ()
        for count, stop, most in product((0, 1, 2, 4, 8, 12, 16), STOPS, repairs):
            chosen = [first] * min(count, len(a.held)) + [second] * len(b.held)
            used = [pool.samples[at].source.model_copy(update={"repairs": most}) for at in chosen]
            offers = [Offer(at, used[n], 2.0**n, stop) for n, at in enumerate(chosen)]
            for cascade in growing(pool, Choices(offers, Select()), 1.05 * price):
                best = max(best, cascade.scores.mean() * (cascade.costs.mean() <= price))
    return best


def main(chosen: list[str]) -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    heads = "Best cascade | Tuned | Worst seed | Cost | Dearest seed | Over 105% | With 1 trial"
    print(f"| World | {heads} |")
    for number, (name, (price, attempts, samplers)) in enumerate(WORLDS.items(), 1):
        if chosen and str(number) not in chosen:
            continue
        metric, made = Metric.of(None, attempts), simulated(samplers, FRESH_TASKS, -1000)
        with patch.object(pools, "ORDERS", (1, 1)):  # so many tasks need no other order
            fresh = Pool(
                Harness(Runtime(), metric), problems(FRESH_TASKS), sources.recorded(made), {}
            )
        runs = [[measured(fresh, p) for p in tuned(samplers, price, metric, s)] for s in SEEDS]
        scores, costs = zip(*(run[0] for run in runs), strict=True)
        shares = best_cascade(fresh, price), fmean(scores), min(scores)
        cells = [f"{100 * share:.1f}" for share in shares]
        cells += [f"{usd / price:.0%}" for usd in (fmean(costs), max(costs))]
        cells.append(f"{sum(usd > 1.05 * price for usd in costs)} of {len(costs)}")
        cells.append(f"{100 * fmean(run[1][0] for run in runs):.1f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
