"""The back end that gives recorded candidates in place of a model's, at their recorded prices."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from abduce.models import Config, Models
from abduce.programs.backends import Metered, R, T
from abduce.programs.candidate import Call, Candidate, Fit
from abduce.programs.recording import Recording
from abduce.programs.source import EVERY_MODEL, Share, dealt
from abduce.tasks import Task

if TYPE_CHECKING:
    from abduce.programs.channels import Channel
    from abduce.programs.job import Job


class Replayed(Metered):
    """Each source gets the slots that it would have filled. Only a judge asks `models`."""

    buys_candidates = False
    why_no_model = "a replay makes no call, so it takes a plan, and no other program"

    def __init__(self, recording: Recording, models: Models | None) -> None:
        super().__init__(models or Models(config=Config()))
        self._recording = recording

    def open_inputs(self, task: Task) -> list[int]:
        return self._recording.inputs(task)

    def shares(self, channel: "Channel[Any]", task: Task, job: "Job") -> list[Share]:
        source = channel.source
        recorded = self._recording.models(source.channel, default=source.model is None)
        shares = [Share(source, model=source.model)]
        if source.needs() and recorded and source.model in (None, EVERY_MODEL):
            shares = dealt(source, recorded)
        # Where a recording does not say which options it had, any source of a channel draws on it.
        return [replace(s, any_variant=not self._recording.has_options(task.id)) for s in shares]

    def candidates(self, channel: "Channel[Any]", task: Task, job: "Job") -> list[Candidate]:
        share, source, inputs = job.share, job.share.source, job.open_inputs(task)
        slots, variant = range(share.first_slot, share.first_slot + source.slots), source.variant

        def wanted(candidate: Candidate) -> bool:
            if candidate.asked not in (None, *inputs) or share.model not in (None, candidate.model):
                return False
            return source.channel == "recorded" or (
                candidate.channel == source.channel
                and candidate.sample in slots
                and (share.any_variant or candidate.variant == variant)
                and candidate.repairs <= getattr(source, "repairs", 0)
            )

        recorded = filter(wanted, self._recording.candidates(task.id))
        usable = (_usable(item, task, job) for item in recorded)
        drawn = [replace(item, weight=source.weight_of(task, item)) for item in usable]
        for candidate in drawn:
            if not candidate.is_search:
                usd, read, written, seconds = candidate.cost
                origin = "replay", candidate.channel, candidate.model
                job.calls.append(Call(*origin, round(read), round(written), usd, seconds, True))
        if source.needs():
            for index in inputs if source.per_input else inputs[:1]:
                filled = {item.sample for item in drawn if item.asked in (None, index)}
                job.shortfall.append(source.slots - len(filled))
        return drawn

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        return [work(item) for item in items]  # nothing waits, so threads would only cost time


def _usable(candidate: Candidate, task: Task, job: "Job") -> Candidate:
    """Run a program recorded without its results, and drop what is no answer of this kind."""
    if candidate.program and candidate.fit is None:
        return job.checker(task).checked(candidate, candidate.program)
    if candidate.verified:  # a recording may say that it passed, and not how many examples
        candidate = replace(candidate, fit=Fit(len(task.train), len(task.train)))
    is_faulty = task.kind.output_fault
    answers = {at: value for at, value in candidate.answers.items() if not is_faulty(value)}
    return replace(candidate, answers=answers)
