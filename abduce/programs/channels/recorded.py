"""Recorded candidates in place of a model's, at their recorded prices."""

from dataclasses import replace

from abduce.errors import InputError
from abduce.programs.candidate import Call, Candidate, Fit
from abduce.programs.channels.base import Channel, Share, Source, Work


class RecordedSource(Source):
    """Everything in the recording."""

    channel: str = "recorded"


class RecordedChannel(Channel[Source]):
    """In a replay this serves every source: each gets the slots that it would have filled."""

    settings = RecordedSource

    def candidates(self, work: Work, share: Share[Source]) -> list[Candidate]:
        job, source = work.job, share.source
        if job.runtime.recording is None:
            raise InputError("the recorded channel needs a recording: use --replay")
        slots = range(share.first_slot, share.first_slot + source.slots)
        repairs = getattr(source, "repairs", 0)

        def wanted(candidate: Candidate) -> bool:
            if candidate.asked not in (None, *job.open) or source.model not in (
                None,
                candidate.model,
            ):
                return False
            return isinstance(source, RecordedSource) or (
                candidate.channel == source.channel
                and candidate.sample in slots
                and candidate.repairs <= repairs
            )

        drawn = [
            replace(self._usable(work, candidate), weight=source.weight)
            for candidate in filter(wanted, job.runtime.recording.candidates(job.task.id))
        ]
        for candidate in drawn:
            if not candidate.is_search:
                usd, read, written, seconds = candidate.cost
                origin = candidate.channel, candidate.model
                job.calls.append(
                    Call("replay", *origin, round(read), round(written), usd, seconds, True)
                )
        if source.needs():
            for index in job.open if source.per_input else job.open[:1]:
                filled = {item.sample for item in drawn if item.asked in (None, index)}
                job.shortfall.append(source.slots - len(filled))
        return drawn

    def _usable(self, work: Work, candidate: Candidate) -> Candidate:
        """Run a program recorded without its results, and drop what is no answer of this kind."""
        if candidate.program and candidate.fit is None:
            return work.job.checked(candidate, candidate.program)
        if candidate.verified:  # a recording may say that it passed, and not how many examples
            examples = len(work.job.task.train)
            candidate = replace(candidate, fit=Fit(examples, examples))
        is_faulty = work.job.task.kind.output_fault
        answers = {at: value for at, value in candidate.answers.items() if not is_faulty(value)}
        return replace(candidate, answers=answers)
