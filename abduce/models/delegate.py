"""One attempt at one request through DSPy: for a user's own LM, and for the other providers."""

import os
import time
from collections.abc import Callable
from typing import Any

import dspy
from dspy.lm15 import Request

from abduce.dspy_private import Prompt, build_request, response_text
from abduce.models.dialects import Tokens
from abduce.models.failures import AttemptFailed, Unusable, meaning
from abduce.models.profile import Profile
from abduce.models.replies import Reply
from abduce.models.scrubber import Scrubber
from abduce.models.users_lm import LIMITS, SET_BY_US

_FINISHES = ("length", "content_filter")


class Delegate:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._has_key = bool(profile.key() or profile.users_lm or not profile.config.api_base)
        lm, secrets = _lm(profile), profile.endpoint.secrets()
        variables = profile.endpoint.usual_keys or [f"{profile.endpoint.provider.upper()}_API_KEY"]
        secrets += [os.environ.get(name, "").strip() for name in variables]
        self._scrubber = Scrubber(
            secrets + (profile.users_lm.secrets() if profile.users_lm else [])
        )
        # A retry of DSPy's would have no reservation.
        self._lm = lm.copy(cache=False, num_retries=0)
        self._lm.kwargs = _settings(profile, self._lm)

    def send(self, request: Request, on_output: Callable[[], None]) -> Reply:
        """Raises `AttemptFailed`, or `Unusable` if no other request could succeed either."""
        profile, started = self._profile, time.monotonic()
        prompt = Prompt(system=request.system, messages=request.messages)
        options = {"temperature": 0.0} if profile.is_greedy(request) else {}
        # The metered LM around this one already reports the call to DSPy's observers.
        quiet: dict[str, Any] = {"callbacks": [], "usage_tracker": None, "send_stream": None}
        try:
            with dspy.context(disable_history=True, **quiet):
                response = self._lm(build_request(self._lm, prompt, options))
        except ImportError:
            raise Unusable(
                f"DSPy serves {profile.config.model} through LiteLLM: pip install 'dspy[litellm]'"
            ) from None
        except dspy.LMError as error:
            raise self._meaning(error) from None
        text = self._scrubber.scrubbed(response_text(response) or "")
        finish = response.finish_reason if response.finish_reason in _FINISHES else "stop"
        seconds = time.monotonic() - started
        return Reply(text, finish, _tokens(response.usage), seconds, profile.max_tokens)

    def _meaning(self, error: Any) -> Exception:
        name, said = self._profile.name, self._scrubber.quoted(error)
        if isinstance(error, dspy.LMConfigurationError | dspy.LMUnsupportedFeatureError):
            return Unusable(f"{name} cannot be called as configured: {said}")
        statuses = {
            dspy.LMAuthError: 401,
            dspy.LMBillingError: 402,
            dspy.LMRateLimitError: 429,
            dspy.LMUnsupportedModelError: 404,
            dspy.LMInvalidRequestError: 400,
            dspy.LMTimeoutError: 504,
        }
        status = next((code for kind, code in statuses.items() if isinstance(error, kind)), None)
        if _was_never_sent(error):
            return AttemptFailed(f"cannot reach {name}: {said}", unreachable=True)
        # LiteLLM calls a dropped connection a 500, so only a clearer status is free of charge.
        if not (status := status or (error.status if error.status in (502, 503, 529) else None)):
            is_retryable = dspy.is_retryable_lm_error(error)
            return AttemptFailed(
                f"{name} failed: {said}", retryable=is_retryable, maybe_billed=True
            )
        wait = error.retry_after and str(error.retry_after)
        quoted, has_key = self._scrubber.quoted, self._has_key
        return meaning(
            str(error), status, wait, name=name, began=False, has_key=has_key, quoted=quoted
        )


def _lm(profile: Profile) -> Any:
    if profile.users_lm:
        if profile.users_lm.lm is None:
            raise Unusable(f"{profile.name} was saved without its engine: pass the LM again")
        return profile.users_lm.lm
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # or DSPy downloads a table
    os.environ["LITELLM_MODE"] = "PRODUCTION"  # or it obeys any .env file that it finds
    config, endpoint = profile.config, profile.endpoint
    settings = {
        "api_base": endpoint.url,
        # Otherwise the provider's usual key would follow the config's address.
        "api_key": profile.key() or (config.api_base and "EMPTY"),
        "extra_headers": endpoint.headers(),
        "extra_body": config.extra_body,
    }
    lm = dspy.LM(config.model, config.api or "auto", **{k: v for k, v in settings.items() if v})
    return lm.copy(temperature=config.temperature)


def _settings(profile: Profile, lm: Any) -> dict[str, Any]:
    """The LM's own, but with one reply a call, and with the limit that is reserved."""
    settings = {name: value for name, value in lm.kwargs.items() if name not in SET_BY_US}
    settings[LIMITS[1] if LIMITS[1] in lm.kwargs else LIMITS[0]] = profile.max_tokens
    if profile.effort:
        settings["reasoning_effort"] = "none" if profile.effort == "off" else profile.effort
    if isinstance(lm.engine, str):
        settings.setdefault("timeout", profile.timeout)
    return settings


def _tokens(usage: Any) -> Tokens:
    counts = usage.input_tokens, usage.output_tokens, usage.cache_read_tokens
    return Tokens(*(count or 0 for count in (*counts, usage.cache_write_tokens)))


def _was_never_sent(error: BaseException | None) -> bool:
    while error and type(error).__name__ != "ConnectError":  # lm15's or httpx's
        error = error.__cause__ or error.__context__
    return error is not None
