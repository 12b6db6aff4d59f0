"""What a provider's error means: try again, lose this sample, or stop the job.

The status decides first. Wording misleads: a rate limit also speaks of tokens and limits.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from abduce.dspy_private import _retry_after_seconds
from abduce.errors import ProviderError
from abduce.models.dialects import at

# An error inside a reply of status 200 names its kind, where it has no numeric code.
_STATUS_OF_KIND = {
    "context_length_exceeded": 400,
    "invalid_prompt": 400,
    "invalid_image": 400,
    "bio_policy": 400,
    "image_content_policy_violation": 400,
    "misalignment_policy_violation": 400,
    "invalid_request_error": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "billing_error": 402,
    "not_found_error": 404,
}
_TEMPORARY = (402, 408, 409, 425, 429, 499)
_GAVE_UP_WAITING = (408, 499, 504, 524)

_TRY_AGAIN = re.compile(r"(?:try again in|retry after) ((?:[\d.]+ ?[a-z]+ ?){1,3})", re.I)
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|milli|h|m|s)", re.I)
_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}

_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low|API usage limits")
_BAD_KEY = re.compile(r"API_KEY_INVALID|Incorrect API key")
_MODERATED = re.compile(r"moderation|flagged|guardrail", re.I)
_OVERFLOW = re.compile(
    r"context.{0,20}(size|length|window|limit)|maximum model length|too long|input token count",
    re.I,
)
_BAD_SETTING = re.compile(
    r"temperature|effort|thinking|max_?(output_?|completion_?)?tokens|verified to stream"
    r"|unsupported[ _](parameter|value)|not a valid model|model_not_found|FAILED_PRECONDITION",
    re.I,
)


class CallFailed(Exception):
    """One sample is lost; the task goes on."""

    def __init__(self, message: str, *, transient: bool) -> None:
        super().__init__(message)
        self.transient = transient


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


class Unusable(ProviderError):
    """No other request to this model could succeed either."""

    def __init__(self, message: str, *, maybe_billed: bool = False) -> None:
        super().__init__(message)
        self.maybe_billed = maybe_billed


def meaning(
    error: Any,
    status: int,
    retry_after: str | None,
    *,
    name: str,
    began: bool,
    has_key: bool,
    quoted: Callable[[object], str],
) -> AttemptFailed | Unusable:
    """`error` is the body's error object, or its text. `began` means that output came first."""
    whole = json.dumps(error)
    said = quoted(at(error, "message") or error or "no reason given")
    if status < 400:
        status = _status_within(error)
    else:
        said += f" (HTTP {status})"
    wait = _retry_after_seconds(retry_after or _delay_in_body(error))
    billed = began or status in _GAVE_UP_WAITING

    def unusable(message: str) -> Unusable:
        return Unusable(f"{message}: {said}", maybe_billed=billed)

    # OpenRouter's 402 comes with a wait when only calls in flight tie up the credit.
    if (status == 402 and wait is None) or _NO_CREDIT.search(whole):
        return unusable(f"the account behind {name} is out of credit")
    if status >= 500 or status in _TEMPORARY:
        return AttemptFailed(f"{name} failed: {said}", maybe_billed=billed, retry_after=wait)
    if status == 401 or _BAD_KEY.search(whole) or (status == 403 and not _MODERATED.search(whole)):
        hint = "" if has_key else " (no key was sent: name one with api_key_env)"
        return unusable(f"{name} rejected the API key{hint}")
    if status in (404, 405):
        return unusable(f"{name} was not found; check model and api_base")
    if _OVERFLOW.search(whole):
        message = f"the prompt overflows {name}'s context: {said}"
    elif status != 403 and _BAD_SETTING.search(whole):
        return unusable(f"{name} cannot be called as configured")
    else:
        message = f"{name} refused the request: {said}"
    return AttemptFailed(message, retryable=False, maybe_billed=billed)


def _status_within(error: Any) -> int:
    code = at(error, "code")
    if isinstance(code, int) and 400 <= code < 600:
        return code
    return _STATUS_OF_KIND.get(str(code)) or _STATUS_OF_KIND.get(str(at(error, "type")), 500)


def _delay_in_body(error: Any) -> str | None:
    """Gemini sends no Retry-After header, but a RetryInfo such as "41s".

    Once a stream is open no header can be sent, so OpenAI says "try again in 1m2.5s".
    """
    details = at(error, "details")
    delays = [at(detail, "retryDelay") for detail in details] if isinstance(details, list) else []
    if delay := next(filter(None, [*delays, at(error, "headers", "retry-after")]), None):
        return str(delay).removesuffix("s")
    asked = _TRY_AGAIN.search(str(at(error, "message") or error))
    parts = _DURATION.findall(asked[1]) if asked else []
    return (
        str(sum(float(count) * _SECONDS[unit.lower()] for count, unit in parts)) if parts else None
    )
