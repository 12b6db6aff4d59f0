"""Direct answers, from the task's text: as it is, spelled out, or with a picture."""

from dataclasses import replace
from typing import ClassVar, Literal

import dspy

from abduce.programs.candidate import Candidate
from abduce.programs.channels.base import Channel
from abduce.programs.job import Job
from abduce.programs.patterns import plausibility
from abduce.programs.source import Need, Requests, SampledSource, Tunable, View
from abduce.programs.steps import AnswerDirectly, AnswerTogether
from abduce.signatures.answers import fits_a_line
from abduce.signatures.spelling import spelled, unspelled
from abduce.tasks import Task
from abduce.tasks.settings import added


class TextSource(SampledSource):
    channel: str = "text"
    view: View = "cells"
    think_longer: bool = False
    together: bool = added(False)
    """For text and values: one call answers all open test inputs. Any that its reply leaves
    out are then asked about one by one.
    """
    checked: bool = added(False)
    """An answer counts for little if it breaks a pattern that every example keeps."""

    tunable: ClassVar[Tunable] = SampledSource.tunable | {"think_longer": (False, True)}
    per_input: ClassVar[bool] = True

    @property
    def picture(self) -> Literal["sketchy", "exact"] | None:
        return None

    def needs(self) -> list[Need]:
        apart = Need(AnswerDirectly, self.samples)
        return [apart, Need(AnswerTogether, self.samples)] if self.together else [apart]

    def first_requests(self) -> Requests:
        options = f"{self.view} {self.think_longer} {self.picture}"
        return Requests(Need(AnswerDirectly, self.samples), options)

    def weight_of(self, task: Task, candidate: Candidate) -> float:
        return self.weight * (plausibility(task, candidate) if self.checked else 1)


class ImageSource(TextSource):
    channel: str = "image"
    style: Literal["sketchy", "exact"] = "sketchy"

    needs_picture: ClassVar[bool] = True

    @property
    def picture(self) -> Literal["sketchy", "exact"]:
        return self.style


class SpelledSource(TextSource):
    channel: str = "spelled"

    def shown(self, task: Task) -> Task | None:
        return spelled(task)

    def first_requests(self) -> Requests:
        plain = super().first_requests()
        return plain._replace(options=f"{plain.options} spelled")


class TextChannel(Channel[TextSource]):
    settings = TextSource

    def build(self, source: TextSource) -> None:
        self.answer = AnswerDirectly(
            source.samples,
            think_longer=source.think_longer,
            picture=source.picture,
            view=source.view,
        )
        self.answer_all = None
        if source.together:
            self.answer_all = AnswerTogether(source.samples, think_longer=source.think_longer)

    def forward(self, task: Task) -> dspy.Prediction:
        job = Job.current()
        has_many = fits_a_line(task.kind) and len(job.open_inputs(task)) > 1
        if not (self.answer_all and has_many) or self._is_fitted_to_one_input(task):
            return self.answer(task=task)
        made = {(item.sample, item.asked): item for item in self.answer_all(task=task).candidates}
        missed = {place for place, item in made.items() if not item.answers}
        # After a failure that may pass, a rerun gets the one call and has no use for these.
        if missed and not (job.halt or job.incomplete):
            for item in self.answer(task=task, only=missed).candidates:
                place = item.sample, item.asked
                made[place] = replace(item, cost=item.cost.plus(made[place].cost))
        return dspy.Prediction(candidates=list(made.values()))

    def _is_fitted_to_one_input(self, task: Task) -> bool:
        """Whether chat turns that were compiled or set would go unused."""
        is_chosen = isinstance(self.answer, AnswerDirectly) and getattr(
            self.answer.predictor, "forms", None
        )
        return (
            bool(is_chosen)
            and self.answer.form(task.kind, self.answer.model(task)).layout == "turns"
        )


class ImageChannel(TextChannel):
    settings = ImageSource


class SpelledChannel(TextChannel):
    settings = SpelledSource

    def forward(self, task: Task) -> dspy.Prediction:
        shown, candidates = spelled(task), []
        for item in super().forward(shown).candidates if shown else ():
            answers = {at: unspelled(task, answer) for at, answer in item.answers.items()}
            # Its rule is about the spelled texts, which the user has never seen.
            candidates.append(replace(item, answers=answers, rule=""))
        return dspy.Prediction(candidates=candidates)
