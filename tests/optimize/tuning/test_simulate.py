import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from abduce.eval import Problem, score_task
from abduce.eval.replay import EVERYTHING
from abduce.optimize.tuning.ladder import RANGES, Knobs, Ladder, Record
from abduce.optimize.tuning.pool import Pool
from abduce.optimize.tuning.simulate import climb
from abduce.programs import Recording, Runtime, Solver
from abduce.programs.recording import Line
from tests.optimize.tuning.world import task, truth

PROBLEMS = [Problem.parse(task(number, tests=number + 1), id=f"t{number}") for number in range(3)]
ORIGINS = [("search", ""), ("code", "a"), ("hypothesis", "b"), ("text", "a"), ("image", "b")]


def random_lines(dice):
    """Of every channel, with ties, lost answers, failing programs, repairs and short pools."""
    for number, problem in enumerate(PROBLEMS):
        for channel, model in ORIGINS:
            for sample in range(dice.randint(channel == "text", 3)):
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
                            answer=dice.choice([truth(number, index), None, 1, 2, 3]),
                            program="pass" if is_program else None,
                            training=(passed, 3) if is_program else None,
                            repairs=repairs,
                            sure=dice.random() < 0.5,
                            cost_usd=0 if channel == "search" else dice.randint(1, 9) / 8,
                        )


@given(
    st.randoms(use_true_random=True),
    st.builds(Knobs, **{name: st.floats(*ends) for name, ends in RANGES.items()}),
)
def test_the_simulation_gives_the_solvers_scores_and_costs(dice, knobs):
    runtime = Runtime(recording=Recording(random_lines(dice)))
    pool = Pool.gather(PROBLEMS, Solver(EVERYTHING, runtime))
    ladder = Ladder.build(Record.of(pool), knobs, list(range(len(pool.shelves))))
    outcomes = list(climb(pool, ladder))
    for length in {dice.randint(1, len(outcomes)), len(outcomes)}:
        solver = Solver(ladder.plan(pool, length), runtime)
        real = [score_task(problem, solver(task=problem.task)) for problem in PROBLEMS]
        scores, costs = outcomes[length - 1]
        assert np.allclose(scores[:, 0], [score.score for score in real])
        assert np.allclose(costs[:, 0], [score.cost_usd for score in real])
