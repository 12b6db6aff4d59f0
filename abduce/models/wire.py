"""One attempt at one request, over the provider's own API."""

import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from dspy import lm15

from abduce.dspy_private import ConnectError, StdlibTransport, TransportError
from abduce.models.dialects import DIALECTS, Frame, Reading, at
from abduce.models.endpoint import THROUGH_DSPY
from abduce.models.failures import AttemptFailed, Unusable, meaning
from abduce.models.frames import Frames, Overlong, Stalled
from abduce.models.options import completed, options_for
from abduce.models.profile import Profile
from abduce.models.replies import Reply
from abduce.models.scrubber import Scrubber
from abduce.models.tokens import texts_of, was_cut_by_ollama

MAX_REPLY_CHARACTERS = 2_000_000
MALFORMED = (ValueError, TypeError, AttributeError, LookupError, RecursionError)
_NO_TRANSPORT = object()
"""For a router that only writes requests, and so need not set up connections."""


class Wire:
    """Its methods raise `AttemptFailed`, or `Unusable` if no other request could succeed either."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._key = profile.key()
        self._headers = profile.endpoint.headers()
        self._scrubber = Scrubber(profile.endpoint.secrets())
        self._dialect = DIALECTS[profile.endpoint.dialect]
        self._transport = StdlibTransport(
            read_timeout=profile.timeout,
            max_connections=sys.maxsize,  # the engine holds the limit
            trust_env=profile.endpoint.may_use_proxy,
        )

    def send(
        self, request: lm15.Request, on_output: Callable[[], None], continuation: str = ""
    ) -> Reply:
        profile, started = self._profile, time.monotonic()
        more = {"continuationToken": continuation} if continuation else {}
        with self.opened(
            message_for(profile, request, self._key, profile.stream, more)
        ) as response:
            reading = self._read(response, on_output)
        reply = self._reply(reading, profile.max_tokens, time.monotonic() - started)
        read = reply.tokens.input
        if profile.endpoint.provider == "ollama" and was_cut_by_ollama(texts_of(request), read):
            raise AttemptFailed(
                f"the prompt overflows {profile.name}'s context: Ollama read only "
                f"{read:,} tokens of it. Restart it with a larger OLLAMA_CONTEXT_LENGTH",
                retryable=False,
                maybe_billed=True,
            )
        return reply

    @contextmanager
    def opened(self, message: Any) -> Iterator[Any]:
        """The response to an HTTP message, if its status is a success."""
        replaced = {name.lower() for name in self._headers}
        kept = [(name, value) for name, value in message.headers if name.lower() not in replaced]
        try:
            try:
                response = self._transport.stream(
                    replace(message, headers=[*kept, *self._headers.items()])
                )
            except ValueError:  # its message would quote the proxy's password
                raise Unusable("HTTPS_PROXY or ALL_PROXY must be an http:// address") from None
            with response:
                if response.status >= 300:
                    raise self._declined(response)
                yield response
        except ConnectError as error:
            where, said = self._profile.endpoint.address, self._scrubber.quoted(error)
            raise AttemptFailed(
                f"cannot reach {self._profile.name} at {where}: {said}", unreachable=True
            ) from None
        except TransportError as error:
            raise self.cut_short(error) from None

    def whole_reply(self, body: Frame, limit: int | None) -> Reply:
        """From the body of a response, as a batch gives it."""
        reading = Reading()
        try:
            self._dialect.read(body, reading)
            if error := body.get("error") or reading.error:
                raise self.meaning(error, 200, began=self._dialect.is_output(body))
            if not reading.finish:
                raise self.cut_short("it has no reason to finish")
            return replace(self._reply(reading, limit, seconds=0.0), continuation="")
        except MALFORMED as error:
            raise self.cut_short(f"it is malformed ({error})") from None

    def _reply(self, reading: Reading, limit: int | None, seconds: float) -> Reply:
        text = self._scrubber.scrubbed("".join(reading.pieces))
        finish = "content_filter" if reading.refused else str(reading.finish)
        if len(text) > MAX_REPLY_CHARACTERS:
            text, finish = "", "length"
        tokens = self._dialect.tokens(reading.usage)
        profile, reported = self._profile, 0.0
        wants_flex = profile.config.flex and not profile.is_batched
        if profile.endpoint.provider == "openrouter":
            reported = _billed(reading.usage)
        elif wants_flex and reading.usage.get("serviceTier") == "standard":
            reported = replace(profile.prices, share=1.0).cost(tokens)
        return Reply(
            text,
            finish,
            tokens,
            seconds,
            limit,
            reported_usd=reported,
            category=self._scrubber.quoted(reading.category or ""),
            # With no count of its tokens, a paused reply could be continued for ever.
            continuation=str(reading.continuation or "") if tokens.output else "",
        )

    def meaning(
        self, error: Any, status: int, retry_after: str | None = None, *, began: bool = False
    ) -> Exception:
        name, quoted = self._profile.name, self._scrubber.quoted
        has_key = bool(self._key or self._headers)
        return meaning(
            error, status, retry_after, name=name, began=began, has_key=has_key, quoted=quoted
        )

    def cut_short(self, cause: object) -> AttemptFailed:
        message = f"{self._profile.name} gave no whole reply: {self._scrubber.quoted(cause)}"
        return AttemptFailed(message, maybe_billed=True)

    def _read(self, response: Any, on_output: Callable[[], None]) -> Reading:
        frames, reading = Frames(response, self._profile.timeout), Reading()
        count = size = 0
        began = False
        try:
            for frame in frames:
                known = len(reading.pieces)
                self._dialect.read(frame, reading)
                if self._dialect.is_output(frame):
                    began = True
                    frames.note_progress()
                if error := frame.get("error") or reading.error:
                    wait = response.header("retry-after")
                    raise self.meaning(error, response.status, wait, began=began)
                count += 1
                size += 1 + len("".join(reading.pieces[known:]))
                if size > MAX_REPLY_CHARACTERS:
                    raise Overlong
                # Anthropic's first event shows that the prompt has been read. OpenAI's does not.
                if began or frame.get("type") == "message_start":
                    on_output()
        except Overlong:
            if not began and count:
                raise self.cut_short("it sent only keep-alives") from None
            return Reading(finish="length")
        except (TransportError, json.JSONDecodeError, Stalled) as error:
            if not reading.finish:  # after it, only the usage is lost
                raise self.cut_short(error) from None
        except MALFORMED as error:
            raise self.cut_short(f"it is malformed ({error})") from None
        if not count and "html" in (response.header("content-type") or ""):
            message = f"{self._profile.name} sent a web page, not a reply: check its api_base"
            raise AttemptFailed(message, unreachable=True)
        # Some chat servers never give a reason to finish, but do mark the end.
        if self._profile.endpoint.dialect == "openai-chat" and frames.ended and reading.pieces:
            reading.finish = reading.finish or "stop"
        if not reading.finish:
            raise self.cut_short("it ended early")
        return reading

    def _declined(self, response: Any) -> Exception:
        if response.status < 400:
            where = self._scrubber.quoted(response.header("location"))
            return Unusable(
                f"{self._profile.name} redirects to {where}. "
                "Requests and keys follow no redirect: correct its api_base"
            )
        try:
            text = Frames(response, self._profile.timeout).text()
        except (Overlong, Stalled, TransportError):
            text = ""
        try:
            data = json.loads(text)
        except MALFORMED:
            data = text
        error = at(data, "error") or at(data, 0, "error") or at(data, "detail") or data
        return self.meaning(error, response.status, response.header("retry-after"))


def message_for(
    profile: Profile,
    request: lm15.Request,
    key: str | None,
    stream: bool,
    more: dict[str, Any] | None = None,
) -> Any:
    """The HTTP message for a request, with `more` in its body. Nothing is sent."""
    endpoint = profile.endpoint
    router = lm15.RouterConfig(
        env={},  # or the provider's usual key would follow a custom api_base
        api_keys={endpoint.route: key or "EMPTY"},
        base_urls={endpoint.route: endpoint.base_url} if endpoint.base_url else None,
        transport=_NO_TRANSPORT,
    )
    options = options_for(profile, request)
    sent = lm15.Request(endpoint.model, request.messages, system=request.system, config=options)
    try:
        provider = lm15.LMRouter(router).lm(f"{endpoint.route}:{endpoint.model}")
        if endpoint.route.startswith("azure") and (endpoint.url or "").endswith("/v1"):
            provider.base_url = endpoint.url  # DSPy would add Azure's path to a gateway's
        message = provider.build_request(sent, stream)
    except (lm15.LM15Error, ValueError) as error:
        said = Scrubber([key or ""]).quoted(error)
        raise Unusable(f"{profile.name} cannot be called as configured: {said}") from None
    body = completed(json.loads(message.body), profile, request) | (more or {})
    return replace(message, body=json.dumps(body, ensure_ascii=False).encode())


def settings_sent(profile: Profile) -> dict[str, Any]:
    """The fields of a request that set its limit, effort and tier, as the provider gets them."""
    if profile.endpoint.route == THROUGH_DSPY:
        given = {"max_tokens": profile.max_tokens, "reasoning_effort": profile.effort}
        return {name: value for name, value in given.items() if value}
    request = lm15.Request(profile.endpoint.model, (lm15.Message.user("."),))
    body = json.loads(message_for(profile, request, None, stream=False).body)
    left_out = ("model", "messages", "input", "contents", "stream", "store")
    return {name: value for name, value in body.items() if name not in left_out}


def _billed(usage: dict[str, Any]) -> float:
    """OpenRouter's own figure. With the user's key to the host, the host bills as well."""
    upstream = at(usage, "cost_details", "upstream_inference_cost") if at(usage, "is_byok") else 0
    amounts = [at(usage, "cost"), upstream]
    if not all(isinstance(usd, int | float) and 0 <= usd < math.inf for usd in amounts):
        return 0.0
    return float(sum(amounts))
