"""The prompts are ordinary DSPy predictors: stock optimizers work on them, with a scripted LM."""

import dspy
import pytest

import abduce
from abduce.programs import Artifact, Solver
from abduce.programs.channels import CodeChannel
from abduce.programs.prompts import checked
from tests.optimize.compiling import pupil as world

PLAN = {"stage": [{"sources": [{"channel": "code"}]}]}


def examples(factors):
    made = [(abduce.make_task(world.task(n)["train"], [107]), [107 * n]) for n in factors]
    return [dspy.Example(task=task, answers=answers).with_inputs("task") for task, answers in made]


def metric(example, result, trace=None, pred_name=None, pred_trace=None):
    return float(result.answers == example.answers)


TRAIN, VALIDATION = examples([2, 3, 4, 6]), examples([5, 7, 9])


@pytest.fixture
def server(serve):
    server = serve(world.pupil)
    with dspy.context(lm=server.models().lm("scripted")):
        yield server


def score(solver):
    return dspy.Evaluate(devset=VALIDATION, metric=metric, num_threads=2)(solver).score


def test_only_the_plans_steps_are_predictors():
    names = [name for name, _ in Solver("hypothesis-search").named_predictors()]
    assert names == [f"prompts.{step}" for step in ("implement", "propose", "summarize", "repair")]


def test_a_channel_runs_alone(server):
    [candidate] = CodeChannel(samples=1)(task=TRAIN[1].task).candidates
    assert candidate.verified and candidate.answers == {0: 321}


def bootstrap(solver):
    return dspy.BootstrapFewShot(metric, max_labeled_demos=0).compile(solver, trainset=TRAIN)


def mipro(solver):
    optimizer = dspy.MIPROv2(metric, max_labeled_demos=0, auto=None, num_candidates=3)
    options = {"minibatch": False, "program_aware_proposer": False, "num_trials": 4}
    return optimizer.compile(solver, trainset=TRAIN, valset=VALIDATION, **options)


def gepa(solver):
    optimizer = dspy.GEPA(metric, max_metric_calls=12, reflection_lm=dspy.settings.lm)
    return optimizer.compile(solver, trainset=TRAIN, valset=VALIDATION)


@pytest.mark.parametrize("optimize", [bootstrap, mipro, gepa])
def test_a_stock_optimizer_improves_a_solver_that_can_then_be_saved(server, optimize, tmp_path):
    start = Solver(PLAN)
    better = optimize(start)
    Artifact.of(better).write(tmp_path / "program.json")
    better.save(tmp_path / "state.json")
    (restored := Solver(PLAN)).load(tmp_path / "state.json")
    assert score(start) < score(abduce.load(tmp_path / "program.json")) == score(restored) == 100


def test_whole_tasks_given_as_demos_are_never_saved():
    solver = dspy.LabeledFewShot(k=2).compile(Solver(PLAN), trainset=TRAIN)
    assert solver.prompts.write.demos and not checked(solver.prompts.state())["write"].demos
