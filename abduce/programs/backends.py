"""Where candidates come from: DSPy's configured LM, or the user's metered models."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import dspy

from abduce.errors import InputError
from abduce.models import Models, Profile
from abduce.programs.candidate import Candidate
from abduce.programs.parallel import each
from abduce.programs.source import EVERY_MODEL, Share, dealt
from abduce.tasks import Task

if TYPE_CHECKING:
    from abduce.programs.channels import Channel
    from abduce.programs.job import Job

HOW_TO_ADD_A_MODEL = "name one with --model (such as ollama_chat/qwen3) or in abduce.toml"

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Model:
    name: str
    profile: Profile
    connect: Callable[[], Any]
    """Gives its DSPy LM. A dry run never asks for it, and so opens no cache."""


class Backend:
    """DSPy's configured LM, on DSPy's own cache and with no budget."""

    buys_candidates = True
    is_metered = False
    why_no_model = f"this program needs a model: {HOW_TO_ADD_A_MODEL}"

    def names(self) -> list[str]:
        """The models on offer, the default first."""
        return [dspy.settings.lm.model] if dspy.settings.lm else []

    def model(
        self, role: str, named: str | None = None, own: Any = None, kind: str | None = None
    ) -> Model | None:
        """The model for a step, if there is any.

        It is `own`, the LM set on the step's predictor; or else the one that the plan has
        `named`; or else the one that plays `role`. The task's `kind` sets its token limit.
        """
        if (lm := own or dspy.settings.lm) is None:
            return None
        if not own and named not in (None, lm.model):
            raise InputError(f"the plan names the model {named}: pass Runtime(models=Models(...))")
        profile = getattr(lm, "profile", None) or Profile.unmetered(lm.model)
        return Model(lm.model, profile, lambda: lm)

    def check(self, model: Model) -> None:
        """Raise `InputError` now, and not at its first call, for a model that has no key."""

    def serve(self, lm: Any, kind: str) -> Any:
        """What is called in place of an LM that a program brings along."""
        return lm

    def open_inputs(self, task: Task) -> list[int]:
        """The test inputs that sources can answer."""
        return list(range(len(task.test)))

    def shares(self, channel: "Channel[Any]", task: Task, job: "Job") -> list[Share]:
        """The channel's source on each model that runs it; none if no model can."""
        source = channel.source
        if not source.needs():
            return [Share(source)]
        credited, (first, options, mark) = source.needs()[0], source.first_requests()
        models = channel.models(self, credited, task.kind.name)
        if source.needs_picture and models:
            if task.kind.cells(task.train[0].input) is None:
                return []
            if not (models := [model for model in models if model.profile.vision]):
                job.notes.add("No picture was sent: that needs a model with vision = true.")
        if not models:
            return []
        names = [model.name for model in models]
        spread = source.model == EVERY_MODEL
        shares = []
        for share in dealt(source, names) if spread else [Share(source, model=names[0])]:
            # By identity, since two names in a config may be one model.
            asked = channel.models(self, first, task.kind.name, share.source.model)
            request = first.step.name, options, *(model.profile.reply_identity for model in asked)
            shares.append(replace(share, request=request, mark=mark))
        return shares

    def candidates(self, channel: "Channel[Any]", task: Task, job: "Job") -> list[Candidate]:
        """Those of the job's share of a channel."""
        return channel.made_for(task, job)

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Run the sources of one stage."""
        return each(work, items)


class Metered(Backend):
    """The user's models, under one cache and one budget."""

    is_metered = True

    def __init__(self, models: Models) -> None:
        self._models = models

    def names(self) -> list[str]:
        return self._models.names

    def model(
        self, role: str, named: str | None = None, own: Any = None, kind: str | None = None
    ) -> Model | None:
        models = self._models
        if not (own or models.names):
            return None
        name = models.adopt(own) if own else named or models.name_for(role)
        return Model(name, models.profile(name, kind), lambda: models.lm(name, kind))

    def check(self, model: Model) -> None:
        self._models.check(model.name)

    def serve(self, lm: Any, kind: str) -> Any:
        return self._models.lm(self._models.adopt(lm), kind)
