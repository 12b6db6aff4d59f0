"""One attempt at one request, over the provider's own API, with its failures sorted by kind."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from dspy import lm15  # isort: skip
from dspy._vendor.lm15.providers.anthropic import anthropic_adaptive_class
from dspy._vendor.lm15.transports import ConnectError, StdlibTransport
from dspy.clients.engines import LM15Engine

from abduce.errors import ProviderError
from abduce.models.profile import Profile

MAX_REPLY_CHARACTERS = 2_000_000
MAX_ERROR_CHARACTERS = 300
MIN_THINKING_BUDGET = 1024  # Anthropic refuses less

# llama.cpp, vLLM and Ollama report an overflow as a plain bad request.
_OVERFLOW = re.compile(r"context.{0,20}(size|length|window)|maximum model length|too long", re.I)


@dataclass(frozen=True)
class Reply:
    """What the cache keeps of a response."""

    text: str
    finish: str
    """stop, length or content_filter."""
    input_tokens: int
    output_tokens: int
    cost_usd: float
    seconds: float


class AttemptFailed(Exception):
    def __init__(
        self,
        message: str,
        *,
        retryable: bool = True,
        maybe_billed: bool = False,
        unreachable: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.maybe_billed = maybe_billed
        self.unreachable = unreachable
        self.retry_after = retry_after


class _Overlong(Exception):
    pass


class Wire:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._key = profile.key()
        config = profile.config
        provider = LM15Engine(lm15.RouterConfig(env={}), model_type=profile.api).resolve(
            config.model
        )
        transport = StdlibTransport(
            read_timeout=config.timeout,
            max_connections=config.concurrency,
            trust_env=not profile.is_local,  # a proxy has no business with a local model
        )
        router = lm15.RouterConfig(
            env={},  # or the provider's usual key would follow a custom api_base
            api_keys={provider.provider: self._key or "EMPTY"},
            base_urls={provider.provider: config.api_base} if config.api_base else None,
            transport=transport,
        )
        self._engine = LM15Engine(router, model_type=profile.api)

    def send(self, request: lm15.Request, on_output: Callable[[], None]) -> Reply:
        """Raises `AttemptFailed`, or `ProviderError` if no other request could succeed either."""
        request = replace(request, model=self._profile.config.model, config=self._options(request))
        started = time.monotonic()
        began = False

        def watched(events: Iterator[Any]) -> Iterator[Any]:
            nonlocal began
            length = 0
            for event in events:
                began = True
                if event.type == "delta":
                    on_output()
                    length += len(getattr(event.delta, "text", ""))
                    if length > MAX_REPLY_CHARACTERS:
                        raise _Overlong
                yield event

        try:
            if self._profile.config.stream:
                # Streaming keeps a half-hour call from looking idle to proxies on the way.
                response = lm15.materialize_response(watched(self._engine.stream(request)), request)
            else:
                response = self._engine.complete(request)
        except _Overlong:
            most = self._profile.most_for(request)
            return Reply("", "length", 0, 0, most, time.monotonic() - started)
        except (lm15.LM15Error, ValueError, TypeError, AttributeError, LookupError) as error:
            raise self._sorted(error, began) from None
        return self._reply(request, response, time.monotonic() - started)

    def _options(self, request: lm15.Request) -> lm15.Config:
        profile, effort = self._profile, self._profile.config.reasoning_effort
        limit, reasoning = profile.max_tokens, effort and lm15.Reasoning(effort=effort)
        is_anthropic = profile.provider == "anthropic"
        if is_anthropic and limit and effort not in (None, "off"):  # noqa: SIM102
            # These models add their thinking to max_tokens, so it is carved out of ours.
            if not anthropic_adaptive_class(profile.wire_model):
                from dspy._vendor.lm15.types import EFFORT_THINKING_BUDGETS

                thinking = min(EFFORT_THINKING_BUDGETS[effort], limit * 3 // 4)
                if thinking < MIN_THINKING_BUDGET:
                    raise ProviderError(f"{profile.name}: max_tokens is too small for reasoning")
                limit -= thinking
                reasoning = lm15.Reasoning(effort=effort, thinking_budget=thinking)
        marks_prefix = is_anthropic and profile.caches(request.system or "")
        return lm15.Config(
            max_tokens=limit,
            temperature=profile.config.temperature,
            reasoning=reasoning,
            cache=lm15.CacheConfig() if marks_prefix else None,
        )

    def _reply(self, request: lm15.Request, response: lm15.Response, seconds: float) -> Reply:
        usage, parts = response.usage, response.message.parts
        billed = ((response.provider_data or {}).get("usage") or {}).get("cost")
        if (
            self._profile.provider == "openrouter"
            and isinstance(billed, int | float)
            and billed > 0
        ):
            cost = float(billed)
        elif usage.input_tokens and usage.output_tokens is not None:
            cost = self._profile.cost(usage)
        else:
            cost = self._profile.most_for(request)  # unreported is not free
        text = "".join(part.text for part in parts if part.type == "text")
        finish = response.finish_reason
        if any(part.type == "refusal" for part in parts):
            finish = "content_filter"
        if len(text) > MAX_REPLY_CHARACTERS:
            text, finish = "", "length"
        tokens = usage.input_tokens or 0, usage.output_tokens or 0
        return Reply(self._scrubbed(text), finish, *tokens, cost, seconds)

    def _sorted(self, error: Exception, began: bool) -> Exception:
        name = self._profile.name
        said = self._scrubbed(str(error)).strip().partition("\n")[0][:MAX_ERROR_CHARACTERS]
        status = getattr(error, "status", None)
        if isinstance(error, lm15.AuthError):
            hint = "" if self._key else " (no key was sent: name one with api_key_env)"
            return ProviderError(f"{name} rejected the API key{hint}: {said}")
        if isinstance(error, lm15.BillingError):
            return ProviderError(f"the account behind {name} is out of credit: {said}")
        if isinstance(error, lm15.UnsupportedModelError) or status == 404:
            return ProviderError(f"{name} was not found; check model and api_base: {said}")
        if isinstance(error, lm15.ConfigurationError | lm15.UnsupportedFeatureError):
            return ProviderError(f"{name} cannot be called as configured: {said}")
        refused = isinstance(error, lm15.InvalidRequestError)
        if isinstance(error, lm15.ContextLengthError) or (refused and _OVERFLOW.search(said)):
            return AttemptFailed(f"the prompt overflows {name}'s context: {said}", retryable=False)
        if refused:
            message = f"{name} refused the request: {said}"
            return AttemptFailed(message, retryable=False, maybe_billed=began)
        if isinstance(error.__cause__, ConnectError):
            where = self._profile.config.api_base or self._profile.provider
            return AttemptFailed(f"cannot reach {name} at {where}: {said}", unreachable=True)
        # An error status means that nothing was generated, unless it is a gateway's that gave up.
        declined = status is not None and status >= 400 and status not in (408, 504, 524)
        return AttemptFailed(
            f"{name} failed: {said}",
            maybe_billed=began or not declined,
            retry_after=getattr(error, "retry_after", None),
        )

    def _scrubbed(self, text: str) -> str:
        """Without the key, which some servers echo, and without broken surrogate pairs."""
        if self._key and len(self._key) >= 8:
            text = text.replace(self._key, "[key]")
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
