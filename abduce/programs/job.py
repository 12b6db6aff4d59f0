"""The one context that steps share: the runtime, and what the work has cost and lost."""

import copy
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, cast

import dspy

from abduce.dspy_private import _get_adapter
from abduce.errors import ProviderError, StoppedError
from abduce.models import CallFailed, Receipt, listening
from abduce.programs.backends import Model
from abduce.programs.candidate import Call, TraceStep
from abduce.programs.checking import Checker
from abduce.programs.runtime import Runtime
from abduce.programs.source import Share, Source
from abduce.signatures import FreeForm, UnreadableReply
from abduce.tasks import Task

_NO_PLAN = Share(Source(channel="program"))
_numbering = threading.Lock()


@dataclass(eq=False)
class Job:
    """Work on one task. Jobs nest: a solve holds one for each source, and adds up their records."""

    runtime: Runtime
    share: Share = _NO_PLAN
    rollout: str = ""
    """Ends every sample's name, where an optimizer or a repeat wants fresh samples."""
    outer: "Job | None" = None
    calls: list[Call] = field(default_factory=list)
    trace: list[TraceStep] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """Why calls gave nothing to use."""
    failed_calls: list[str] = field(default_factory=list)
    """Of those errors, the ones where no reply came."""
    notes: set[str] = field(default_factory=set)
    shortfall: list[int] = field(default_factory=list)
    """In a replay: numbers of candidates that were asked for and never recorded."""
    halt: StoppedError | None = None
    incomplete: bool = False
    """Something that may work another time did not, so the result is not final."""
    _sampled: Counter[str] = field(default_factory=Counter)

    @staticmethod
    def current() -> "Job":
        """The job that this code runs in. Outside any, a new one on DSPy's configured LM."""
        return _current() or Job._first(Runtime(), _NO_PLAN)

    @staticmethod
    def is_running() -> bool:
        return _current() is not None

    @staticmethod
    def _first(runtime: Runtime, share: Share) -> "Job":
        # An optimizer asks for a fresh attempt by putting a rollout id on the configured LM.
        rollout = getattr(dspy.settings.lm, "kwargs", {}).get("rollout_id")
        marks = f"@{rollout}" if rollout else "", f"#{runtime.repeat}" if runtime.repeat else ""
        return Job(runtime, share, "".join(marks))

    @staticmethod
    @contextmanager
    def open(runtime: Runtime | None = None, share: Share = _NO_PLAN) -> Iterator["Job"]:
        """A new current job. Inside another it has that one's runtime, so that one cap holds."""
        if outer := _current():
            job = Job(outer.runtime, share, outer.rollout + share.mark, outer, halt=outer.halt)
            if share.request is None:  # no plan has numbered its samples, so they follow on
                job._sampled = outer._sampled
        else:
            job = Job._first(runtime or Runtime(), share)
        try:
            with dspy.context(abduce_job=job), job.billing_others():
                yield job
        finally:
            if outer:
                outer.add(job)

    @property
    def outermost(self) -> "Job":
        return self.outer.outermost if self.outer else self

    def add(self, other: "Job") -> None:
        for name in ("calls", "trace", "errors", "failed_calls", "shortfall"):
            getattr(self, name).extend(getattr(other, name))
        self.notes.update(other.notes)
        if other.halt and not self.halt:
            self.halt = other.halt
        if other.incomplete:
            self.incomplete = True

    def checker(self, task: Task) -> Checker:
        return Checker(task, self)

    def open_inputs(self, task: Task) -> list[int]:
        """The test inputs that still need answers."""
        return list(range(len(task.test)) if self.share.open is None else self.share.open)

    def samples(self, step: str, count: int) -> range:
        """The numbers of this share's part of `count` new samples of a step."""
        share = self.share
        count = len(range(share.turn, count, share.turns))
        with _numbering:
            first = share.first_request + self._sampled[step]
            self._sampled[step] += count
        return range(first, first + count)

    def bill(self, step: str, model: str, receipt: Receipt) -> Call:
        channel = step if self.share is _NO_PLAN else self.share.source.channel
        call = Call(step, channel, model, **vars(receipt))
        self.calls.append(call)
        return call

    def billing_others(self) -> Any:
        """A context in which metered calls that belong to no step are added to this job."""
        return listening(lambda model, receipt: self.bill("other", model, receipt))

    @contextmanager
    def surviving(self) -> Iterator[list[str]]:
        """A failed call ends the block, and not the task. Its error is left in the list."""
        errors: list[str] = []
        try:
            yield errors
        except dspy.AdapterParseError as unreadable:
            is_ours = isinstance(unreadable, UnreadableReply)
            errors.append(unreadable.reason if is_ours else "the reply could not be parsed")
        except StoppedError as stopped:
            errors.append(str(stopped))
            self.halt = self.halt or stopped
        except (dspy.LMAuthError, dspy.LMBillingError) as refused:
            errors.append(str(refused))
            self.halt = ProviderError(str(refused))
        except (CallFailed, dspy.LMError) as failure:
            errors.append(str(failure))
            self.failed_calls.append(str(failure))
            if getattr(failure, "transient", dspy.is_retryable_lm_error(failure)):
                self.incomplete = True
        self.errors.extend(errors)

    def serving(self, task: Task, model: Model | None, adapter: Any, sample: str) -> Any:
        """A context in which every DSPy predictor is served by the back end, `model` by default.

        `sample` names the sample that they draw.
        """
        lm = model.connect() if model else None
        if lm and self.runtime.repeat:  # a call with no predictor needs fresh samples too
            lm = copy.copy(lm)
            lm.kwargs = lm.kwargs | {"rollout_id": sample}
        return dspy.context(lm=lm, adapter=_Served(adapter, self, task, lm, sample))

    def serving_others(self, task: Task, role: str = "default") -> Any:
        """Likewise for predictors that belong to no step, so that the cap holds for them too."""
        backend = self.runtime.backend
        if not backend.is_metered:
            return nullcontext()
        model = backend.model(role, self.share.source.model, kind=task.kind.name)
        sample = f"{self.share.first_request or ''}{self.rollout}"
        return self.serving(task, model, _get_adapter(), sample)


def _current() -> Job | None:
    """It is kept in DSPy's context, which is all that `dspy.Parallel` hands to its threads."""
    return cast(Job | None, dspy.settings.get("abduce_job"))


def extend_trace(steps: Sequence[TraceStep]) -> None:
    """Add to DSPy's trace, which is what its optimizers learn from."""
    if (trace := dspy.settings.trace) is not None and (most := dspy.settings.max_trace_size):
        trace.extend(steps)
        del trace[:-most]


@dataclass(eq=False)
class _Served:
    """Stands before an adapter, which is where DSPy hands over the LM that a predictor chose."""

    adapter: Any
    job: Job
    task: Task
    default_lm: Any
    sample: str

    def __post_init__(self) -> None:
        while isinstance(self.adapter, _Served):
            self.adapter = self.adapter.adapter

    def __call__(self, lm: Any, lm_kwargs: dict[str, Any], **call: Any) -> Any:
        # A step listens for its own calls. Others may come from a thread of dspy.Parallel.
        with nullcontext() if isinstance(self.adapter, FreeForm) else self.job.billing_others():
            return self.adapter(self._lm(lm), lm_kwargs=self._named(lm_kwargs), **call)

    async def acall(self, lm: Any, lm_kwargs: dict[str, Any], **call: Any) -> Any:
        return await self.adapter.acall(self._lm(lm), lm_kwargs=self._named(lm_kwargs), **call)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.adapter, name)

    def _lm(self, lm: Any) -> Any:
        if lm is self.default_lm:
            return lm
        return self.job.runtime.backend.serve(lm, self.task.kind.name)

    def _named(self, options: dict[str, Any]) -> dict[str, Any]:
        if not self.sample:
            return options
        return options | {"rollout_id": f"{options.get('rollout_id', '')}{self.sample}"}
