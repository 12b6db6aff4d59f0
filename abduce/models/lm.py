"""A `dspy.BaseLM` whose every call goes through the metered engine."""

from dataclasses import dataclass
from typing import Any

import dspy

from dspy.lm15 import Message, Response, Usage  # isort: skip
from dspy.clients.call_result import CallResult
from dspy.clients.execution import finalize, prepare
from dspy.utils.callback import with_callbacks

from abduce.errors import InputError
from abduce.models.engine import Engine

_RECEIPT = "abduce_receipt"


@dataclass(frozen=True)
class Receipt:
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0
    """The price of the reply, whenever it was bought."""
    seconds: float = 0.0
    cached: bool = False


def receipt_of(response: Response) -> Receipt:
    """An LM that abduce does not meter reports its tokens, and keeps its prices to itself."""
    if fields := (response.provider_data or {}).get(_RECEIPT):
        return Receipt(**fields)
    return Receipt(response.usage.input_tokens or 0, response.usage.output_tokens or 0)


class MeteredLM(dspy.BaseLM):
    """Usable wherever DSPy takes an LM. `rollout_id` names the sample.

    Temperature and token limit are the config's, whatever a caller passes: a request must not
    outgrow its reservation, and reasoning models refuse the values that optimizers choose.
    """

    def __init__(self, engine: Engine) -> None:
        profile = engine.profile
        super().__init__(profile.config.model, max_tokens=profile.max_tokens, cache=False)
        self.profile = profile
        self.metered_engine = engine

    @with_callbacks  # type: ignore[untyped-decorator]
    def __call__(
        self, prompt: Any = None, *, cache: Any = None, rollout_id: Any = None, **options: Any
    ) -> Any:
        call = prepare(self, prompt, options, rollout_id=rollout_id)
        if call.n > 1:
            raise InputError("a metered model gives one reply a call: vary rollout_id, not n")
        reply, cached = self.metered_engine.reply(call.request, call.rollout_id)
        tokens = reply.input_tokens, reply.output_tokens
        response = Response(
            id=None,
            model=self.model,
            message=Message.assistant(reply.text),
            finish_reason=reply.finish,
            usage=Usage(input_tokens=tokens[0], output_tokens=tokens[1]),
            provider_data={_RECEIPT: vars(Receipt(*tokens, reply.cost_usd, reply.seconds, cached))},
        )
        result = CallResult.native(response, model_type=self.model_type)
        result.cost, result.cache_hit = reply.cost_usd, cached
        return finalize(self, call, result)

    def dump_state(self) -> None:
        """Saved programs name no model, endpoint or key: those come from the config."""

    def __deepcopy__(self, memo: dict[int, Any]) -> "MeteredLM":
        return self
