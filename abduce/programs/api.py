"""`abduce.solve` and `abduce.load`, and the steps that they share with the command line."""

import copy
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeAlias, cast

import dspy

from abduce import DEFAULT_BUDGET_USD
from abduce.cache import digest
from abduce.errors import StoppedError
from abduce.models import Config, Models
from abduce.programs.artifact import Artifact
from abduce.programs.candidate import Candidate, TraceStep
from abduce.programs.identity import identity
from abduce.programs.job import Job, extend_trace
from abduce.programs.plan import DEFAULT_PLAN, Plan, load_plan
from abduce.programs.result import Result
from abduce.programs.runtime import Picker, Runtime
from abduce.programs.selecting import result_of
from abduce.programs.solver import Solver
from abduce.programs.swaps import Use, swapped
from abduce.tasks import Kind, Task, Value, make_task

PlanLike: TypeAlias = Plan | Solver | dict[str, Any] | Path | str
"""A preset's name, a plan file, a compiled program's file, a plan, or a solver."""


def solve(
    examples: Iterable[Any],
    test: Iterable[Value] = (),
    *,
    context: str | None = None,
    model: str | dspy.BaseLM | None = None,
    plan: PlanLike | None = None,
    use: Use = None,
    budget: float = DEFAULT_BUDGET_USD,
    config: Config | Path | str | None = None,
    max_tokens: int | None = None,
    effort: str | None = None,
    kind: Kind | str | None = None,
    hypothesis: str | None = None,
    pick: Picker | None = None,
    need_function: bool = False,
    offline: bool = False,
    seed: int = 0,
) -> Result:
    """Find the rule behind a few examples, and apply it to new inputs.

    If the budget or a provider cuts the plan short, the best so far is returned with `halt` set;
    if there is nothing to return, that `StoppedError` is raised. Bad input raises `InputError`.

    Args:
        examples: (input, output) pairs.
        test: The inputs to answer.
        context: What the data is and what is wanted, in your words.
        model: A name in the config, PROVIDER/MODEL, or your own `dspy.LM`. With none, and no
            abduce.toml, only the built-in search runs.
        plan: A preset's name, a plan or program file, a plan as a dict, or a `Solver`.
        use: {OLD: NEW} puts a model of the config in the place of one that the program names.
        budget: The most dollars to spend, over all reruns of this call.
        config: In place of ./abduce.toml.
        max_tokens: The limit on one reply, for every model.
        effort: How hard every model thinks, from "off" to "max".
        kind: "grid", "text", "value", or another package's. Inferred if None.
        hypothesis: Your own rule in words, for a model to implement.
        pick: Chooses among hypotheses, for a plan that asks a person.
        need_function: Ask only for programs, and take every answer from one.
        offline: Use cached replies only.
        seed: Seeds the judges' orders.

    Example:
        >>> abduce.solve([("ab", "AB"), ("cd", "CD")], test=["ef"]).answers
        ['EF']
    """
    rules = [hypothesis] if hypothesis else []
    task = make_task(examples, test, kind=kind, hypotheses=rules, context=context)
    models = Models(
        model, config=config, budget=budget, offline=offline, max_tokens=max_tokens, effort=effort
    )
    solver = solver_for(task, plan, Runtime(models, seed=seed, pick=pick), use)
    try:
        options = {"need_function": True} if need_function else {}
        result = run(solver, task, solver.runtime, **options)
    finally:
        models.budget.halt(StoppedError("interrupted"))  # in case threads are still waiting
    if result.halt and result.status == "unsolved":
        raise result.halt
    return result


def load(
    plan: PlanLike,
    *,
    model: str | dspy.BaseLM | None = None,
    use: Use = None,
    budget: float = DEFAULT_BUDGET_USD,
    config: Config | Path | str | None = None,
    max_tokens: int | None = None,
    effort: str | None = None,
    offline: bool = False,
    seed: int = 0,
) -> Solver:
    """A `Solver` for a compiled or tuned program, or for any other plan.

    Args:
        plan: A program file, or anything else that `solve` takes as a plan.
        model: As for `solve`. With none and no config it uses DSPy's configured LM, unmetered.
        use: As for `solve`.
        budget: The most dollars to spend in the solver's whole life.
        config: In place of ./abduce.toml.
        max_tokens: The limit on one reply, for every model.
        effort: How hard every model thinks, from "off" to "max".
        offline: Use cached replies only.
        seed: Seeds the judges' orders.

    Example:
        result = abduce.load("program.json", budget=2)(task=task)
    """
    models = Models(
        model, config=config, budget=budget, offline=offline, max_tokens=max_tokens, effort=effort
    )
    return build_solver(plan, Runtime(models if models.names else None, seed=seed), use)


def run(program: Any, task: Task, runtime: Runtime, **options: Any) -> Result:
    """Run that very DSPy module on a task, with the runtime's models, cache and budget.

    Its `forward(task)` returns a `Result`, or a prediction with `answers`, `attempts` or
    `candidates`. If the budget runs out, the result has `halt` set, as a solver's has.
    """
    trace: list[TraceStep] = []
    with Job.open(runtime) as job, dspy.context(trace=trace):
        result: Any = None
        others = nullcontext() if type(program) is Solver else job.serving_others(task)
        with others, job.surviving() as errors:
            result = program(task=task, **options)
        if errors:
            result = dspy.Prediction(candidates=[Candidate("program", error=errors[0])])
        if not (isinstance(result, Result) and _is_whole(result, task, job)):
            result = result_of(task, result)
    result.chain = trace  # with the calls of predictors that belong to no step
    extend_trace(trace)
    return cast(Result, result)


def _is_whole(result: Result, task: Task, job: Job) -> bool:
    """Whether nothing was bought or changed after the result was made."""
    firsts = [tries[0] if tries else None for tries in result.attempts]
    return result.task is task and result.calls == len(job.calls) and result.answers == firsts


def build_solver(plan: PlanLike, runtime: Runtime, use: Use = None) -> Solver:
    """Given a solver, it is one of the same class and with the same steps, on `runtime`."""
    if isinstance(plan, Solver):
        solver = copy.copy(plan)
        solver.runtime = runtime
        return swapped(solver, use, is_fitted=bool(solver.fitted_with))
    program = _program(plan)
    if isinstance(program, Artifact):
        return program.solver(runtime, use)
    return swapped(Solver(program, runtime), use, is_fitted=False)


def plan_in(plan: PlanLike) -> Plan:
    program = plan if isinstance(plan, Solver) else _program(plan)
    return program if isinstance(program, Plan) else program.plan


def _program(plan: Plan | dict[str, Any] | Path | str) -> Artifact | Plan:
    if isinstance(plan, Path | str) and Path(plan).suffix.lower() == ".json":
        return Artifact.read(Path(plan))
    return load_plan(plan)


def solver_for(task: Task, plan: PlanLike | None, runtime: Runtime, use: Use = None) -> Solver:
    """The solver for one task, whose budget covers every run of this same job.

    So a rerun after a kill, or a second process, cannot spend the budget again.
    """
    default = "human-written" if task.hypotheses else DEFAULT_PLAN
    solver = build_solver(plan or default, runtime, use)
    solver.plan.check_hypotheses(given=bool(task.hypotheses), option="--hypothesis")
    if runtime.models:
        identities = [model.profile.identity for model in solver.models()]
        given = [*task.hypotheses, task.context] if task.context else task.hypotheses
        job = digest(task.fingerprint, task.test, given, identity(solver), identities)
        runtime.models.open_account(job)
    return solver
