from abduce.eval import Problem
from abduce.programs.recording import Line
from tests.optimize.tuning.world import pool_of, task, truth

PROBLEMS = [Problem.parse(task(number), id=f"t{number}") for number in range(3)]


def answered(*answers):
    lines = [
        Line(task=f"t{number}", test_index=0, model="m", sample=at, answer=answer, cost_usd=1)
        for number, given in enumerate(answers)
        for at, answer in enumerate(given)
    ]
    return pool_of(PROBLEMS[: len(answers)], lines)


def test_a_sample_made_only_after_a_failure_is_never_shuffled_to_the_front():
    pool = answered([truth(0)], [7, 8, truth(1)])
    right = pool.grades[pool.samples[0].entries["answer"][:, 0, 1]]
    assert not right[0].any()
    assert right[1].any() and right[2].any()


def test_asking_past_the_end_of_a_pool_is_not_free():
    [samples] = answered([5], [6, 7, 8]).samples
    assert samples.entries["usd"][..., 0].sum(axis=(0, 1)).tolist() == [3, 3]
