"""One attempt at one request, over the provider's own API."""

import json
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dspy import lm15

from abduce.dspy_private import ConnectError, StdlibTransport, TransportError
from abduce.models.dialects import DIALECTS, Reading, at
from abduce.models.failures import AttemptFailed, Unusable, meaning
from abduce.models.frames import Frames, Overlong
from abduce.models.options import options_for
from abduce.models.profile import Profile, texts_of
from abduce.models.tokens import was_cut_by_ollama

MAX_REPLY_CHARACTERS = 2_000_000
MAX_QUOTED_CHARACTERS = 300
MIN_SECRET_LENGTH = 8
"""Shorter keys are placeholders such as "ollama", which a reply may hold by chance."""

_MALFORMED = (ValueError, TypeError, AttributeError, LookupError, RecursionError)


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


class Wire:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._key = profile.key()
        self._dialect = DIALECTS[profile.dialect]
        self._transport = StdlibTransport(
            read_timeout=profile.config.timeout,
            max_connections=sys.maxsize,  # the engine holds the limit
            trust_env=profile.may_use_proxy,
        )

    def send(self, request: lm15.Request, on_output: Callable[[], None]) -> Reply:
        """Raises `AttemptFailed`, or `Unusable` if no other request could succeed either."""
        name, started = self._profile.name, time.monotonic()
        try:
            with self._open(request) as response:
                reading = self._read(response, on_output)
        except ConnectError as error:
            where = self._profile.config.api_base or self._profile.provider
            message = f"cannot reach {name} at {where}: {self._quoted(error)}"
            raise AttemptFailed(message, unreachable=True) from None
        except TransportError as error:
            raise self._cut_short(error) from None
        return self._reply(request, reading, time.monotonic() - started)

    def _open(self, request: lm15.Request) -> Any:
        profile = self._profile
        router = lm15.RouterConfig(
            env={},  # or the provider's usual key would follow a custom api_base
            api_keys={profile.route: self._key or "EMPTY"},
            base_urls={profile.route: profile.base_url} if profile.base_url else None,
            transport=self._transport,
        )
        request = lm15.Request(
            model=profile.wire_model,
            system=request.system,
            messages=request.messages,
            config=options_for(profile, request),
        )
        try:
            provider = lm15.LMRouter(router).lm(f"{profile.route}:{profile.wire_model}")
            message = provider.build_request(request, profile.stream)
        except (lm15.LM15Error, ValueError) as error:
            said = self._quoted(error)
            raise Unusable(f"{profile.name} cannot be called as configured: {said}") from None
        try:
            return self._transport.stream(message)
        except ValueError:  # its message would quote the proxy's password
            raise Unusable("HTTPS_PROXY or ALL_PROXY must be an http:// address") from None

    def _read(self, response: Any, on_output: Callable[[], None]) -> Reading:
        frames, reading = Frames(response), Reading()
        if response.status >= 300:
            raise self._declined(response, frames)
        count = size = 0
        try:
            for frame in frames:
                known = len(reading.pieces)
                self._dialect.read(frame, reading)
                if error := frame.get("error") or reading.error:
                    raise self._meaning(response, error, began=count > 0 or any(reading.pieces))
                count += 1
                size += 1 + len("".join(reading.pieces[known:]))
                if size > MAX_REPLY_CHARACTERS:
                    raise Overlong
                # OpenAI opens a stream before it has read the prompt.
                if frame.get("type") not in ("response.created", "response.in_progress"):
                    on_output()
        except Overlong:
            return Reading(finish="length")
        except (TransportError, json.JSONDecodeError) as error:
            if not reading.finish:  # after it, only the usage is lost
                raise self._cut_short(error) from None
        except _MALFORMED as error:
            raise self._cut_short(f"it is malformed ({error})") from None
        if not count and "html" in (response.header("content-type") or ""):
            message = f"{self._profile.name} sent a web page, not a reply: check its api_base"
            raise AttemptFailed(message, unreachable=True)
        # Some chat servers never give a reason to finish, but do mark the end.
        if self._profile.dialect == "openai-chat" and frames.ended and reading.pieces:
            reading.finish = reading.finish or "stop"
        if not reading.finish:
            raise self._cut_short("it ended early")
        return reading

    def _reply(self, request: lm15.Request, reading: Reading, seconds: float) -> Reply:
        profile, tokens = self._profile, self._dialect.tokens(reading.usage)
        text = self._scrubbed("".join(reading.pieces))
        finish = "content_filter" if reading.refused else str(reading.finish)
        if len(text) > MAX_REPLY_CHARACTERS:
            text, finish = "", "length"
        if profile.provider == "ollama" and was_cut_by_ollama(texts_of(request), tokens.input):
            raise AttemptFailed(
                f"the prompt overflows {profile.name}'s context: Ollama read only "
                f"{tokens.input:,} tokens of it. Restart it with a larger OLLAMA_CONTEXT_LENGTH",
                retryable=False,
                maybe_billed=True,
            )
        if profile.provider == "openrouter" and (billed := _billed(reading.usage)):
            cost = billed
        elif tokens.input and (tokens.output or not (text or finish == "length")):
            cost = profile.cost(tokens)
        else:
            cost = profile.most_for(request)  # unreported is not free
        return Reply(text, finish, tokens.input, tokens.output, cost, seconds)

    def _declined(self, response: Any, body: Frames) -> Exception:
        if response.status < 400:
            return Unusable(
                f"{self._profile.name} redirects to {self._quoted(response.header('location'))}. "
                "Requests and keys follow no redirect: correct its api_base"
            )
        try:
            text = body.text()
        except (Overlong, TransportError):
            text = ""
        try:
            data = json.loads(text)
        except _MALFORMED:
            data = text
        error = at(data, "error") or at(data, 0, "error") or at(data, "detail") or data
        return self._meaning(response, error, began=False)

    def _meaning(self, response: Any, error: Any, *, began: bool) -> Exception:
        return meaning(
            error,
            response.status,
            response.header("retry-after"),
            name=self._profile.name,
            began=began,
            has_key=bool(self._key),
            quoted=self._quoted,
        )

    def _cut_short(self, cause: object) -> AttemptFailed:
        message = f"{self._profile.name} gave no whole reply: {self._quoted(cause)}"
        return AttemptFailed(message, maybe_billed=True)

    def _quoted(self, said: object) -> str:
        # DSPy's hint on a timeout names a setting of its own.
        text = self._scrubbed(str(said)).partition("; this is lm15")[0]
        return " ".join(text.strip()[:MAX_QUOTED_CHARACTERS].split())

    def _scrubbed(self, text: str) -> str:
        """Without the key, which some servers echo, and without broken surrogate pairs."""
        if self._key and len(self._key) >= MIN_SECRET_LENGTH:
            text = text.replace(self._key, "[key]")
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _billed(usage: dict[str, Any]) -> float:
    """OpenRouter's own figure. With the user's key to the host, the host bills as well."""
    upstream = at(usage, "cost_details", "upstream_inference_cost") if at(usage, "is_byok") else 0
    amounts = [at(usage, "cost"), upstream]
    if not all(isinstance(usd, int | float) and 0 <= usd < math.inf for usd in amounts):
        return 0.0
    return float(sum(amounts))
