from dataclasses import replace

from abduce.eval import Problem, load_dataset
from abduce.optimize.compiling.parts import LARC_TASKS, Parts, described
from tests.optimize.compiling.pupil import task


def test_only_training_tasks_are_described():
    train, validation = (Problem.parse(task(n), id=str(n)) for n in (2, 3))
    [found] = described(Parts([train], [validation], [], []), {"2": ["Double."], "3": ["Triple."]})
    assert (found.task.id, found.task.hypotheses) == ("2", ("Double.",))


def test_larc_lends_its_own_tasks_to_other_grids_but_no_copy_of_a_held_out_one():
    train, lent, copied = load_dataset(LARC_TASKS).sample(3)
    held_out = replace(copied, task=replace(copied.task, id="renamed", train=copied.task.train[:1]))
    rules = {lent.task.id: ["A rule."], copied.task.id: ["Another."], "unknown": ["A third."]}
    [found] = described(Parts([train], [], [held_out], []), rules)
    assert found.task.id == lent.task.id
    numbers = Problem.parse(task(2), id="numbers")
    assert not described(Parts([numbers], [], [], []), rules)
