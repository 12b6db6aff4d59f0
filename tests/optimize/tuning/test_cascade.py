from unittest.mock import patch

import numpy as np
import optuna
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from abduce.eval import Metric, Problem
from abduce.eval.metrics import Grader
from abduce.eval.scores import score_task
from abduce.optimize.tuning import pool as pools
from abduce.optimize.tuning.cascade import fill
from abduce.optimize.tuning.space import Space
from abduce.programs import Recording, Runtime, Solver
from abduce.programs.recording import Line
from tests.optimize.tuning.world import pool_of, task, truth

PROBLEMS = [Problem.parse(task(number, tests=number + 1), id=f"t{number}") for number in range(3)]
ORIGINS = [("search", ""), ("code", "a"), ("hypothesis", "b"), ("text", "a"), ("image", "b")]


def random_lines(dice):
    """Of every channel, with ties, lost and implausible answers, failing programs, and repairs."""
    for channel, model in ORIGINS:
        samples = dice.randint(channel == "text", 3)
        for number, problem in enumerate(PROBLEMS):
            for sample in range(samples):
                is_program = channel not in ("text", "image")
                passes = dice.choice([[3], [3], [1], [2], [0, 3]]) if is_program else [None]
                for repairs, passed in enumerate([3] if channel == "search" else passes):
                    for index in range(len(problem.task.test)):
                        yield Line(
                            format=1,
                            task=problem.task.id,
                            test_index=index,
                            channel=channel,
                            model=model,
                            sample=sample,
                            answer=dice.choice([truth(number, index), None, 1, 2, 3, [4]]),
                            program="pass" if is_program else None,
                            training=(passed, 3) if is_program else None,
                            repairs=repairs,
                            sure=dice.random() < 0.5,
                            cost_usd=0 if channel == "search" else dice.randint(1, 9) / 8,
                        )


def partial_credit(wanted, got):
    return 1 if wanted == got else 0.25 * (got == 1)


@settings(max_examples=30)
@given(st.randoms(use_true_random=True), st.sampled_from([1, 2]), st.floats(1, 12))
def test_a_replay_on_arrays_gives_the_solvers_scores_and_costs(dice, attempts, price):
    lines, metric = list(random_lines(dice)), Metric.of(partial_credit, attempts)
    with patch.object(pools, "ORDERS", (1, 1)):  # only the recorded one
        pool = pool_of(PROBLEMS, lines, metric)
    sampler = optuna.samplers.RandomSampler(dice.randrange(1000))
    cascade = fill(pool, Space(pool).suggest(optuna.create_study(sampler=sampler).ask()), price)
    assume(cascade)
    solver = Solver(cascade.plan(), Runtime(recording=Recording(lines)))
    real = [score_task(Grader(item, metric), solver(task=item.task), None) for item in PROBLEMS]
    assert np.allclose(cascade.scores, [score.score for score in real])
    assert np.allclose(cascade.costs, [score.cost_usd for score in real])
    assert cascade.costs.mean() <= price
