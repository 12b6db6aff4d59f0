"""The built-in search as a channel: free, and verified like any other program."""

from dataclasses import replace

import dspy

from abduce.programs.candidate import Candidate
from abduce.programs.channels.base import Channel
from abduce.programs.job import Job
from abduce.programs.source import Source
from abduce.tasks import Task

MAX_RULES = 4


class SearchSource(Source):
    channel: str = "search"
    model: None = None


class SearchChannel(Channel[SearchSource]):
    settings, is_free = SearchSource, True

    def forward(self, task: Task) -> dspy.Prediction:
        job, kind = Job.current(), task.kind
        job.runtime.sandbox.warm(as_array=kind.takes_array)
        found: list[Candidate] = []
        given: set[tuple[int, str]] = set()
        for rule in job.runtime.search(task)[:MAX_RULES]:
            candidate = Candidate(
                sample=len(found),
                rule=rule.sentence,
                trace=f"Rule: {rule.sentence}",
                sure=frozenset(index for index, sure in enumerate(rule.sure) if sure),
                rival=bool(found),
            )
            candidate = job.checker(task).checked(candidate, rule.program, trusted=True)
            if not (candidate.verified or (candidate.odd and rule.odd is not None)):
                continue
            # Rivals are one search's doubts, not more witnesses: each answer gets one vote.
            keys = {(index, kind.key(value)) for index, value in candidate.answers.items()}
            fresh = {index: candidate.answers[index] for index, _ in sorted(keys - given)}
            given |= keys
            found.append(replace(candidate, answers=fresh))
        return dspy.Prediction(candidates=found)
