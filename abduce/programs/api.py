"""`abduce.solve` and `abduce.load`, and the steps that they share with the command line."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from abduce import DEFAULT_BUDGET_USD
from abduce.cache import digest
from abduce.errors import StoppedError
from abduce.models import Config, Models
from abduce.programs.artifact import Artifact
from abduce.programs.plan import DEFAULT_PLAN, Plan, load_plan
from abduce.programs.result import Result
from abduce.programs.runtime import Picker, Runtime
from abduce.programs.solver import Solver
from abduce.tasks import Task, Value, make_task

PlanLike: TypeAlias = Plan | Solver | dict[str, Any] | Path | str
"""A preset's name, a plan file, a compiled program's file, a plan, or a solver."""


def solve(
    examples: Iterable[Any],
    test: Iterable[Value] = (),
    *,
    model: str | None = None,
    plan: PlanLike | None = None,
    budget: float = DEFAULT_BUDGET_USD,
    config: Config | Path | str | None = None,
    kind: str | None = None,
    hypothesis: str | None = None,
    pick: Picker | None = None,
    need_function: bool = False,
    offline: bool = False,
    seed: int = 0,
) -> Result:
    """Find the rule behind (input, output) `examples`, and apply it to the `test` inputs.

    With no `model` and no abduce.toml, only the built-in search runs. If the budget or a
    provider cuts the plan short, the best so far is returned with `halt` set; if there is
    nothing to return, that `StoppedError` is raised. Bad input raises `InputError`.
    """
    task = make_task(examples, test, kind=kind, hypotheses=[hypothesis] if hypothesis else [])
    models = Models(model, config=config, budget=budget, offline=offline)
    solver = solver_for(task, plan, Runtime(models, seed=seed, pick=pick))
    try:
        result: Result = solver(task=task, need_function=need_function)
    finally:
        models.budget.halt(StoppedError("interrupted"))  # in case threads are still waiting
    if result.halt and result.status == "unsolved":
        raise result.halt
    return result


def load(
    plan: PlanLike,
    *,
    model: str | None = None,
    budget: float = DEFAULT_BUDGET_USD,
    config: Config | Path | str | None = None,
    offline: bool = False,
    seed: int = 0,
) -> Solver:
    """A `Solver` for a compiled program or any other plan; `budget` covers its whole life.

    With no `model` and no config it uses DSPy's configured LM, which abduce does not meter.
    """
    models = Models(model, config=config, budget=budget, offline=offline)
    return build_solver(plan, Runtime(models if models.names else None, seed=seed))


def build_solver(plan: PlanLike, runtime: Runtime) -> Solver:
    program = _program(plan)
    return program.solver(runtime) if isinstance(program, Artifact) else Solver(program, runtime)


def plan_in(plan: PlanLike) -> Plan:
    program = _program(plan)
    return program.plan if isinstance(program, Artifact) else program


def _program(plan: PlanLike) -> Artifact | Plan:
    if isinstance(plan, Solver):
        return Artifact.of(plan)
    if isinstance(plan, Path | str) and Path(plan).suffix.lower() == ".json":
        return Artifact.read(Path(plan))
    return load_plan(plan)


def solver_for(task: Task, plan: PlanLike | None, runtime: Runtime) -> Solver:
    """The solver for one task, whose budget covers every run of this same job.

    So a rerun after a kill, or a second process, cannot spend the budget again.
    """
    solver = build_solver(plan or ("human-written" if task.hypotheses else DEFAULT_PLAN), runtime)
    solver.plan.check_hypotheses(given=bool(task.hypotheses), option="--hypothesis")
    if runtime.models:
        identities = [runtime.profile(name).identity for name in solver.model_names()]
        program = Artifact.of(solver).model_dump(mode="json")
        job = digest(task.fingerprint, task.test, task.hypotheses, program, identities)
        runtime.models.open_account(job)
    return solver
