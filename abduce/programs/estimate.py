"""The most that a plan can cost on a task, found with no call."""

from typing import Any, NamedTuple

from dspy.lm15 import Request

from abduce.programs.allotment import allot
from abduce.programs.channels.base import Need
from abduce.programs.job import Job
from abduce.programs.prompts import STEP_ROLES
from abduce.programs.solver import Solver
from abduce.signatures import FreeForm, wording
from abduce.signatures.demos import proposal_demos
from abduce.signatures.reading import MAX_RULE_CHARACTERS
from abduce.tasks import Task

RULE_TOKENS = 3 * MAX_RULE_CHARACTERS
"""Bounds a hypothesis, a failure's report or a tool's output, at three bytes a character."""


class Item(NamedTuple):
    step: str
    model: str
    calls: int
    most_usd: float
    prompt: str
    """What the step would send, less whatever earlier replies add to it."""


def estimate(solver: Solver, task: Task, *, need_function: bool = False) -> list[Item]:
    """Every stage runs, every repair is needed, and every reply reaches its token limit."""
    runtime = solver.runtime
    names = solver.model_names()
    if not names:
        return []
    job = Job(task, runtime, [])
    reply_tokens = max(runtime.profile(name).max_tokens or RULE_TOKENS for name in names)

    def item(need: Need, named: str | None, times: int, inputs: dict[str, Any]) -> Item:
        model = runtime.model_for(STEP_ROLES[need.step], named)
        profile, predictor = runtime.profile(model), getattr(solver.prompts, need.step)
        demos = predictor.demos or proposal_demos(task.kind.name)
        prompt = FreeForm(task).format(predictor.signature, demos, inputs)
        request = Request(model=model, system=prompt.system, messages=prompt.messages)
        known = profile.input_bound(request)
        carried = need.rules * RULE_TOKENS + need.replies * reply_tokens
        carried += len(inputs["puzzle"].encode()) * (need.step == "repair")
        most = profile.most(max(known, min(known + carried, profile.context)))
        text = f"{prompt.system}\n\n{prompt.messages[0].parts[-1].text}"
        return Item(need.step, model, need.calls * times, need.calls * times * most, text)

    longest = max(range(len(task.test)), key=lambda at: len(str(task.test[at])), default=0)
    items = []
    for shares in allot(solver.plan, job, need_function=need_function):
        for source in (share.source for share in shares if share.source.needs()):
            if source.per_input:
                times, inputs = len(task.test), source.inputs(task, longest)
            else:
                times = 1 + len(task.hypotheses[not getattr(source, "hypotheses", 1) :])
                inputs = source.inputs_for_programs(task)
            items += [item(need, source.model, times, inputs) for need in source.needs()]
    if task.test and not need_function:
        inputs = {"puzzle": wording.puzzle(task), "test": task.kind.show(task.test[longest])}
        select = solver.plan.select
        items += [item(n, select.model, len(task.test), inputs) for n in solver.plan.judge_needs()]
    return items
