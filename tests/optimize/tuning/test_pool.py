from abduce.eval import Problem
from abduce.eval.replay import EVERYTHING
from abduce.optimize.tuning.ladder import Knobs, Ladder, Record
from abduce.optimize.tuning.pool import RIGHT, Pool
from abduce.optimize.tuning.simulate import climb
from abduce.programs import Recording, Runtime, Solver
from abduce.programs.recording import Line
from tests.optimize.tuning.world import task, truth

PROBLEMS = [Problem.parse(task(number), id=f"t{number}") for number in range(2)]


def pool_of(*answers):
    lines = [
        Line(task=f"t{number}", test_index=0, model="m", sample=at, answer=answer, cost_usd=1)
        for number, given in enumerate(answers)
        for at, answer in enumerate(given)
    ]
    return Pool.gather(PROBLEMS, Solver(EVERYTHING, Runtime(recording=Recording(lines))))


def test_a_sample_made_only_after_a_failure_is_never_shuffled_to_the_front():
    [shelf] = pool_of([truth(0)], [7, 8, truth(1)]).shelves
    right = shelf.entries["answer"][:, 0, 1] == RIGHT
    assert not right[0].any()
    assert right[1].any() and right[2].any()


def test_asking_past_the_end_of_a_pool_is_not_free():
    pool = pool_of([5], [6, 7, 8]).of(PROBLEMS)
    *_, last = climb(pool, Ladder.build(Record.of(pool), Knobs(), [0]))
    assert last.costs[:, 0].tolist() == [3, 3]
