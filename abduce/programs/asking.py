"""One call to one predictor. Whatever goes wrong costs that sample, and never the task."""

from dataclasses import dataclass
from typing import Any

import dspy

from abduce.cache import digest
from abduce.errors import ProviderError, StoppedError
from abduce.models import CallFailed, receipt_of
from abduce.programs.candidate import Call, Cost, TraceStep
from abduce.programs.job import Job
from abduce.programs.prompts import STEP_ROLES, Prompts
from abduce.signatures import FreeForm, UnreadableReply


@dataclass(frozen=True)
class Asked:
    id: str
    """Names this call in the sample names of the calls that build on it."""
    model: str
    output: Any = None
    """The signature's typed output; None if the call failed or its reply was unreadable."""
    error: str | None = None
    reply: str = ""
    cost: Cost = Cost()  # noqa: RUF009
    chain: tuple[TraceStep, ...] = ()


@dataclass(frozen=True)
class Asker:
    job: Job
    prompts: Prompts
    channel: str
    model: str | None
    """The source's own choice, which outranks the config's roles."""

    def model_for(self, step: str) -> str:
        return self.job.runtime.model_for(STEP_ROLES[step], self.model)

    def ask(
        self, step: str, sample: object, parent: Asked | None = None, /, **inputs: Any
    ) -> Asked:
        """Sample `sample` of a step, or of what follows from `parent`.

        The name is all that varies between samples, so each is bought once whatever the plan,
        and no reply can serve twice in one plan.
        """
        job, model = self.job, self.model_for(step)
        name = f"{parent.id}/{step}/{sample}" if parent else str(sample)
        if rollout := getattr(dspy.settings.lm, "kwargs", {}).get("rollout_id"):
            name += f"@{rollout}"  # how optimizers ask for a fresh attempt
        id = digest(job.runtime.profile(model).identity, step, name)[:16]
        if parent and job.halt:
            # What it would build on may be partial, and an unbroken run would never buy it.
            return Asked(id, model, error=str(job.halt))
        predictor = getattr(self.prompts, step)
        lm = job.runtime.lm(model) if job.runtime.models else predictor.lm or dspy.settings.lm
        adapter, trace = FreeForm(job.task), list[TraceStep]()
        output = error = None
        try:
            with dspy.context(adapter=adapter, trace=trace):
                output = predictor(lm=lm, config={"rollout_id": name}, **inputs).values()[0]
        except UnreadableReply as unreadable:
            error = unreadable.reason
        except StoppedError as stopped:
            error, job.halt = str(stopped), job.halt or stopped
        except (dspy.LMAuthError, dspy.LMBillingError) as refused:
            error, job.halt = str(refused), ProviderError(f"{model}: {refused}")
        except (CallFailed, dspy.LMError) as failure:
            error = str(failure)
            job.failed_calls.append(error)
            job.incomplete |= getattr(failure, "transient", dspy.is_retryable_lm_error(failure))
        chain = (*(parent.chain if parent else ()), *trace)
        return Asked(
            id, model, output, error, adapter.reply, self._bill(step, model, adapter), chain
        )

    def _bill(self, step: str, model: str, adapter: FreeForm) -> Cost:
        if adapter.response is None:
            return Cost()
        call = Call(step, self.channel, model, **vars(receipt_of(adapter.response)))
        self.job.calls.append(call)
        return Cost.of([call])
