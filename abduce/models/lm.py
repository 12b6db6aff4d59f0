"""A `dspy.BaseLM` whose every call goes through the metered engine."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Any

import dspy
from dspy.lm15 import Message, Response, Usage

from abduce.dspy_private import CallResult, finalize, prepare, with_callbacks
from abduce.errors import InputError
from abduce.models.engine import Engine
from abduce.models.profile import Profile
from abduce.models.replies import Reply

_RECEIPT, _ORIGIN, _DETAIL = "abduce_receipt", "abduce_origin", "abduce_detail"
# asyncio's own pool has a few threads, and each call holds one for as long as the model thinks.
_THREADS = ThreadPoolExecutor(1024, "abduce-call")


@dataclass(frozen=True)
class Receipt:
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0
    """The reply's tokens at today's prices, whenever it was bought."""
    seconds: float = 0.0
    cached: bool = False


Listener = Callable[[str, Receipt], object]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(callback: Listener) -> Iterator[None]:
    """Call `callback(model_name, receipt)` for each reply of a metered model inside the block.

    Only the innermost listener is called. It follows the context into asyncio tasks, and into
    threads that run in a copy of it.

    Example:
        receipts = []
        with listening(lambda name, receipt: receipts.append(receipt)):
            lm("Say hello.")
    """
    token = _listener.set(callback)
    try:
        yield
    finally:
        _listener.reset(token)


def receipt_of(response: Response) -> Receipt:
    """An LM that abduce does not meter reports its tokens, and keeps its prices to itself."""
    if fields := (response.provider_data or {}).get(_RECEIPT):
        return Receipt(**fields)
    return Receipt(response.usage.input_tokens or 0, response.usage.output_tokens or 0)


class MeteredLM(dspy.BaseLM):
    """Usable wherever DSPy takes an LM. `rollout_id` names the sample.

    Temperature and token limit are the config's, whatever a caller passes: a request must not
    outgrow its reservation, and reasoning models refuse the values that optimizers choose.
    Only temperature 0 is passed on, where the config sets none and the model is known to take it.
    A pickled one holds no key, and draws on the same account of the same budget.
    """

    def __init__(self, engine: Engine, profile: Profile | None = None) -> None:
        profile = profile or engine.profile
        super().__init__(profile.config.model, max_tokens=profile.max_tokens, cache=False)
        self.profile = profile
        self.metered_engine = engine

    @with_callbacks  # type: ignore[untyped-decorator]
    def __call__(
        self, prompt: Any = None, *, cache: Any = None, rollout_id: Any = None, **options: Any
    ) -> Any:
        call = self._prepared(prompt, rollout_id, options)
        return self._finished(call, *self._reply(call))

    @with_callbacks  # type: ignore[untyped-decorator]
    async def acall(
        self, prompt: Any = None, *, cache: Any = None, rollout_id: Any = None, **options: Any
    ) -> Any:
        """A call that is cancelled after it was sent still finishes, and its reply is cached."""
        call = self._prepared(prompt, rollout_id, options)
        replying = _THREADS.submit(copy_context().run, self._reply, call)
        return self._finished(call, *await asyncio.wrap_future(replying))

    def using(self, engine: Engine, profile: Profile) -> "MeteredLM":
        if engine is self.metered_engine and profile is self.profile:
            return self
        other: MeteredLM = self.copy(max_tokens=profile.max_tokens)
        other.metered_engine, other.profile = engine, profile
        return other

    def is_copy_of(self, lm: Any) -> bool:
        is_same_model = isinstance(lm, MeteredLM) and lm.metered_engine is self.metered_engine
        return is_same_model and lm.profile is self.profile and lm.kwargs == self.kwargs

    def dump_state(self) -> None:
        """Saved programs name no model, endpoint or key: those come from the config."""

    def _prepared(self, prompt: Any, rollout_id: Any, options: dict[str, Any]) -> Any:
        call = prepare(self, prompt, options, rollout_id=rollout_id)
        if call.n > 1:
            raise InputError("a metered model gives one reply a call: vary rollout_id, not n")
        return call

    def _reply(self, call: Any) -> tuple[Reply, bool]:
        return self.metered_engine.reply(self.profile, call.request, call.rollout_id)

    def _finished(self, call: Any, reply: Reply, cached: bool) -> Any:
        profile, tokens = self.profile, reply.tokens
        cost = reply.cost(profile, profile.input_bound(call.request))
        receipt = Receipt(tokens.input, tokens.output, cost, reply.seconds, cached)
        notes = {
            _RECEIPT: vars(receipt),
            _ORIGIN: reply.origin or profile.reply_identity,
            _DETAIL: reply.category or (reply.finish == "length" and reply.limit),
        }
        response = Response(
            id=None,
            model=self.model,
            message=Message.assistant(reply.text),
            finish_reason=reply.finish,
            usage=Usage(input_tokens=tokens.input, output_tokens=tokens.output),
            provider_data=notes,
        )
        if listener := _listener.get():
            listener(profile.name, receipt)
        result = CallResult.native(response, model_type=self.model_type)
        result.cost, result.cache_hit = cost, cached
        return finalize(self, call, result)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"history": []}

    def __deepcopy__(self, memo: dict[int, Any]) -> "MeteredLM":
        return self


def origin_of(response: Response) -> str:
    """What stands for a reply's model in the sample names of the calls that build on it.

    It stays the same when `max_tokens` is raised, so those calls are not bought again. It is
    empty for an LM that abduce does not meter.
    """
    return str((response.provider_data or {}).get(_ORIGIN, ""))


def why_unfinished(response: Response) -> str | None:
    """Why a reply cannot be used: it was truncated or refused. None if it is whole."""
    detail = (response.provider_data or {}).get(_DETAIL)
    if response.finish_reason == "length":
        limit = f"{detail:,} tokens" if detail else "the token limit"
        return f"the reply was truncated at {limit}: raise --max-tokens or the model's max_tokens"
    if response.finish_reason == "content_filter":
        return "the model refused to answer" + (f" (category: {detail})" if detail else "")
    return None
