"""What every step is. Whatever goes wrong in a call costs that sample, and never the task."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import dspy

from abduce.cache import digest
from abduce.errors import InputError, StoppedError
from abduce.models import Receipt, listening, origin_of, receipt_of
from abduce.programs.backends import Model
from abduce.programs.candidate import Candidate, Cost, Exchange, TraceStep
from abduce.programs.job import Job, extend_trace
from abduce.programs.module import Module, Predictor, cancelled
from abduce.programs.parallel import each
from abduce.programs.source import View
from abduce.signatures import FreeForm, wording
from abduce.signatures.forms import ANY_MODEL, Form, default_form
from abduce.signatures.reading import prose, without_thinking
from abduce.tasks import Kind, Task

STEPS: dict[str, type["Step"]] = {}
"""Every step that has been defined, by the name under which program files keep its prompt."""


class Step(Module):
    """The base of every step. A subclass sets `name` and `signature`, and writes `forward`.

    Args:
        predictor: Any DSPy module that takes the signature's inputs, such as
            `dspy.ChainOfThought(Propose.signature)`. By default, a plain predictor.
        view: "objects" lists each grid's shapes under its cells.

    Example:
        class Guess(abduce.Step):
            name, signature = "guess", abduce.Write.signature

            def forward(self, task):
                made = [self.program(task, reply) for reply in self.sample(task, 2)]
                return dspy.Prediction(candidates=made)
    """

    name: ClassVar[str]
    """In a plan, steps of one name share one predictor: `solver.prompts.NAME`."""
    signature: ClassVar[Any]
    """Its last output field is what the step wants."""
    role: ClassVar[str] = "default"
    """Which of the config's roles plays it."""
    reader: Any = None
    """A subclass of its output's type, where it asks for that output in other words."""

    def __init_subclass__(cls) -> None:
        known = STEPS.get(getattr(cls, "name", ""))
        if "name" in vars(cls) and not (known and known.__module__.startswith("abduce.")):
            STEPS[cls.name] = cls

    def __init__(self, *, predictor: Any = None, view: View = "cells") -> None:
        super().__init__()
        self.predictor = Predictor(self.signature) if predictor is None else predictor
        self.view = view

    def __call__(self, task: Task, *arguments: Any, **options: Any) -> Any:
        if Job.is_running():
            return super().__call__(task, *arguments, **options)
        with Job.open() as job:
            output = super().__call__(task, *arguments, **options)
        if job.halt and not any(output.values()):
            raise job.halt  # nothing is returned that could carry the news
        return output

    @property
    def own_lm(self) -> Any:
        """The LM that is set on its predictor, if any."""
        if isinstance(self.predictor, dspy.Predict):
            return self.predictor.lm
        return next((part.lm for part in self.predictor.predictors() if part.lm), None)

    def model(self, task: Task) -> Model:
        job = Job.current()
        backend, named = job.runtime.backend, job.share.source.model
        if not (model := backend.model(self.role, named, self.own_lm, task.kind.name)):
            raise InputError(backend.why_no_model)
        return model

    def form(self, kind: Kind, model: Model) -> Form:
        """The form that was compiled for `model`, or else the default."""
        profile = model.profile
        forms: dict[str, Form] = getattr(self.predictor, "forms", {})
        form = forms.get(profile.config.model) or forms.get(ANY_MODEL)
        form = form or default_form(self.name, kind, is_self_hosted=profile.is_self_hosted)
        return form if profile.may_be_greedy else form.changed(greedy=False)

    def adapter(self, task: Task, model: Model, sample: int = 0) -> FreeForm:
        form, demos = self.form(task.kind, model), self.default_demos(task)
        return FreeForm(task, self.signature, demos, self.reader, form=form, sample=sample)

    def inputs(self, task: Task) -> dict[str, Any]:
        """The inputs that come from the task alone. Those that a signature lacks are left out."""
        objects = self.view == "objects"
        shown = wording.puzzle(task, objects=objects), wording.tests(task, objects=objects)
        return {"puzzle": shown[0], "tests": shown[1]}

    def default_demos(self, task: Task) -> Sequence[Any]:
        """Shown while its predictor has no demos of its own."""
        return ()

    def sample(self, task: Task, count: int, **inputs: Any) -> list[Exchange]:
        """`count` independent calls, at once."""
        numbers, inputs = Job.current().samples(self.name, count), self.inputs(task) | inputs
        made = each(lambda number: self.ask(task, number, **inputs), numbers)
        return [replace(exchange, number=number) for number, exchange in enumerate(made)]

    def ask(
        self, task: Task, sample: int, parent: Exchange | None = None, /, **inputs: Any
    ) -> Exchange:
        """One call: sample number `sample` of this step, or of what follows from `parent`.

        Its name is all that varies between samples, so each is bought once whatever the plan,
        and no reply can serve twice in one plan.
        """
        job, model = Job.current(), self.model(task)
        name = (f"{parent.id}/{self.name}/{sample}" if parent else str(sample)) + job.rollout
        jobs = frozenset([job.outermost, *(parent.jobs if parent else ())])
        if abandoned := (event := cancelled.get()) and event.is_set():
            job.halt = job.halt or StoppedError("cancelled")
        if job.halt and (parent or abandoned):
            # What it would build on may be partial, and an unbroken run would never buy it.
            return Exchange(name, model.name, error=str(job.halt), jobs=jobs)
        adapter = self.adapter(task, model, sample)
        trace, receipts, output = list[TraceStep](), list[Receipt](), None
        with (
            job.surviving() as errors,
            listening(lambda _, receipt: receipts.append(receipt)),
            job.serving(task, model, adapter, name),
            dspy.context(trace=trace),
        ):
            output = adapter.wanted(self.predictor(**self._taken(task, inputs)))
        receipts = receipts or [receipt_of(response) for response in adapter.responses]
        calls = [job.bill(self.name, model.name, receipt) for receipt in receipts]
        job.trace.extend(trace)
        extend_trace(trace)
        origin = next(map(origin_of, adapter.responses), "") or model.profile.identity
        return Exchange(
            id=digest(origin, self.name, name)[:16],
            model=model.name,
            output=output,
            error=next(iter(errors), None),
            reply=adapter.reply,
            cost=Cost.of(calls),
            chain=(*(parent.chain if parent else ()), *trace),
            earlier=parent.chain if parent else (),
            predictor=self.predictors()[-1] if errors else None,
            jobs=jobs,
        )

    def candidate(self, exchange: Exchange, **fields: Any) -> Candidate:
        """A candidate with a call's reply, cost and error, and with `fields`, such as `answers`."""
        candidate = Candidate(
            channel=self.name,
            model=exchange.model,
            sample=exchange.number,
            trace=exchange.reply,
            error=exchange.error,
            cost=exchange.cost,
            origin=exchange,
        )
        return replace(candidate, **fields)

    def program(self, task: Task, exchange: Exchange, **fields: Any) -> Candidate:
        """Likewise for a call whose output is a `Program`, which is run on the task."""
        if (written := exchange.output) is None:
            return self.candidate(exchange, **fields)
        rule = written.rule or fields.get("hypothesis") or prose(without_thinking(exchange.reply))
        candidate = self.candidate(exchange, rule=rule, **fields)
        return Job.current().checker(task).checked(candidate, written.source)

    def _taken(self, task: Task, inputs: dict[str, Any]) -> dict[str, Any]:
        """The inputs that the predictor takes. A user's own may take the task itself."""
        predictor = self.predictor
        inner = predictor.predict if isinstance(predictor, dspy.ChainOfThought) else predictor
        fields = (inner if isinstance(inner, dspy.Predict) else self).signature.input_fields
        return {name: value for name, value in {"task": task, **inputs}.items() if name in fields}
