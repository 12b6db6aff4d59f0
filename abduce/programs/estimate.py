"""The most that a plan can cost on a task, found with no call."""

from typing import Any, NamedTuple

from dspy.lm15 import Request

from abduce.programs.allotment import allot
from abduce.programs.backends import Model
from abduce.programs.job import Job
from abduce.programs.solver import Solver
from abduce.programs.source import Need
from abduce.programs.steps import AnswerTogether, Repair, Step
from abduce.programs.steps.direct import calls_a_sample
from abduce.signatures.answers import fits_a_line
from abduce.signatures.reading import MAX_RULE_CHARACTERS
from abduce.tasks import Task

RULE_TOKENS = 3 * MAX_RULE_CHARACTERS
"""Bounds a hypothesis, a failure's report or a tool's output, at three bytes a character."""
CANDIDATE_HEADING_BYTES = 200


class Item(NamedTuple):
    step: str
    model: str
    calls: int
    most_usd: float
    prompt: str
    """What the step would send, less whatever earlier replies add to it."""


def estimate(solver: Solver, task: Task, *, need_function: bool = False) -> list[Item]:
    """Every stage runs, every repair is needed, and every reply reaches its token limit."""
    backend, kind = solver.runtime.backend, task.kind.name
    if not (models := solver.models(kind)):
        return []
    reply_tokens = max(model.profile.max_tokens or RULE_TOKENS for model in models)

    def item(
        task: Task, need: Need, step: Step, model: Model, times: int, carried: int = 0, **known: Any
    ) -> Item:
        profile, inputs = model.profile, step.inputs(task) | known
        predictor = step.predictors()[-1]
        adapter = step.adapter(task, model)
        prompt = adapter.format(predictor.signature, predictor.demos, inputs)
        request = Request(model=model.name, system=prompt.system, messages=prompt.messages)
        sent = profile.input_bound(request)
        carried += need.rules * RULE_TOKENS + need.replies * reply_tokens
        carried += len(inputs["puzzle"].encode()) * (need.step is Repair)
        most = profile.most(max(sent, min(sent + carried, profile.context)))
        text = "\n\n".join([prompt.system, *(turn.parts[-1].text for turn in prompt.messages)])
        return Item(step.name, model.name, need.calls * times, need.calls * times * most, text)

    items = []
    stages = allot(solver.stages_for(task), task, Job(solver.runtime), need_function=need_function)
    for channel, share in (pair for stage in stages for pair in stage if backend.buys_candidates):
        source = share.source
        # Hypotheses that a person gave are implemented beside those that are proposed.
        given = len(task.hypotheses) - (getattr(source, "hypotheses", 1) == 0)
        for need in source.needs():
            times = (
                calls_a_sample(need.step, len(task.test)) if source.per_input else 1 + max(0, given)
            )
            if not times or (need.step is AnswerTogether and not fits_a_line(task.kind)):
                continue
            step = channel.step(need) or need.step()
            for model in channel.models(backend, need, kind, source.model):
                items.append(item(source.shown(task) or task, need, step, model, times))
    for need in solver.plan.judge_needs() if task.test and not need_function else ():
        judge, longest = solver.selector, max(map(task.kind.show, task.test), key=len)
        if judging := backend.model(judge.role, solver.plan.select.model, judge.own_lm, kind):
            recorded = _recorded_bytes(solver, task)
            items.append(item(task, need, judge, judging, len(task.test), recorded, test=longest))
    return items


def _recorded_bytes(solver: Solver, task: Task) -> int:
    """The most that a replay's candidates add to a judge's prompt."""
    recording = solver.runtime.recording
    return sum(
        len(f"{item.trace}{item.answers}".encode(errors="replace")) + CANDIDATE_HEADING_BYTES
        for item in (recording.candidates(task.id) if recording else ())
    )
