"""Each provider's error bodies, and what abduce does about them."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from abduce.errors import ProviderError
from abduce.models import CallFailed
from tests.models import wires as w


def google(status, name, message, **detail):
    return w.error(status, message, code=status, status=name, details=[detail])


def within_200(code, message):
    return w.whole({"error": {"code": code, "message": message}})


INVALID = {"type": "invalid_request_error"}
BAD_KEY, NO_CREDIT = "rejected the API key", "out of credit"


@pytest.mark.parametrize(
    ("settings", "reply", "cause"),
    [
        (w.RESPONSES, w.error(401, "No.", code="invalid_api_key"), BAD_KEY),
        (w.RESPONSES, w.error(429, "No quota left.", code="insufficient_quota"), NO_CREDIT),
        (w.RESPONSES, w.error(404, "No such model.", code="model_not_found"), "not found"),
        (w.CHAT, w.error(400, "Not here.", param="temperature", **INVALID), "as configured"),
        (w.ANTHROPIC, w.error(401, "invalid x-api-key", type="authentication_error"), BAD_KEY),
        (w.ANTHROPIC, w.error(403, "Not allowed.", type="permission_error"), BAD_KEY),
        (w.ANTHROPIC, w.error(400, "Your credit balance is too low.", **INVALID), NO_CREDIT),
        (w.GEMINI, google(400, "INVALID_ARGUMENT", "Bad.", reason="API_KEY_INVALID"), BAD_KEY),
        (w.GEMINI, google(400, "FAILED_PRECONDITION", "Not in this region."), "as configured"),
        (w.OPENROUTER, w.error(402, "Add credits.", code=402), NO_CREDIT),
        (w.OPENROUTER, within_200(402, "Add credits."), NO_CREDIT),
        (w.OLLAMA, w.whole({"error": "pull it first"}, 404), "not found.*pull it first"),
        (w.VLLM, w.Raw(b"Unauthorized", 401), BAD_KEY),
    ],
)
def test_what_no_request_can_get_past_stops_the_job_at_once(wire, settings, reply, cause):
    server = wire(reply)
    call = server.caller(settings, retries=7)
    for sample in range(2):
        with pytest.raises(ProviderError, match=cause):
            call(sample=sample)
    assert len(server.received) == 1
    assert call.budget.balance() == (0, 0, 0)


VLLM_OVERFLOW = {"object": "error", "message": "The maximum context length is 4096; cut max_tokens"}


@pytest.mark.parametrize(
    ("settings", "reply", "cause"),
    [
        (w.RESPONSES, w.error(400, "Too big.", code="context_length_exceeded"), "overflows"),
        (w.RESPONSES, w.error(400, "See /guides/reasoning", code="invalid_prompt"), "refused"),
        (w.ANTHROPIC, w.error(400, "prompt is too long: 9 > 8", **INVALID), "overflows"),
        (w.GEMINI, google(400, "INVALID_ARGUMENT", "The input token count exceeds"), "overflows"),
        (w.OPENROUTER, w.error(403, "No.", metadata={"flagged_input": "x"}), "refused"),
        (w.OPENROUTER, within_200(400, "The context length is 8192."), "overflows"),
        (w.VLLM, w.whole(VLLM_OVERFLOW, 400), "overflows.*4096"),
        (w.VLLM, w.error(400, "It exceeds the available context size"), "overflows"),
    ],
)
def test_a_fault_of_one_prompt_loses_only_that_sample(wire, settings, reply, cause):
    server = wire(reply)
    call = server.caller(settings, retries=7)
    with pytest.raises(CallFailed, match=cause) as failure:
        call()
    assert not failure.value.transient and not call.budget.halted
    assert len(server.received) == 1
    assert call.budget.balance() == (0, 0, 0)


TOKEN_RATE = "This would exceed the limit on input tokens a minute."


@pytest.mark.parametrize(
    ("settings", "reply"),
    [
        (w.RESPONSES, w.error(429, TOKEN_RATE, code="rate_limit_exceeded")),
        (w.ANTHROPIC, w.error(429, TOKEN_RATE, type="rate_limit_error")),
        (w.ANTHROPIC, w.error(529, "Overloaded", type="overloaded_error")),
        (w.GEMINI, google(429, "RESOURCE_EXHAUSTED", TOKEN_RATE, retryDelay="0s")),
        (w.OPENROUTER, w.error(402, "Too much in flight.", {"retry_after": "0"}, code=402)),
        (w.OPENROUTER, within_200(429, "The host is busy.")),
        (w.OPENROUTER, w.stream(w.chunk("error", content="") | {"error": {"code": 502}})),
        (w.VLLM, w.Raw(b"<h1>Bad Gateway</h1>", 502)),
    ],
)
def test_a_busy_provider_may_be_tried_again_and_costs_nothing(wire, settings, reply):
    call = wire(reply).caller(settings)
    with pytest.raises(CallFailed) as failure:
        call()
    assert failure.value.transient
    assert call.budget.balance() == (0, 0, 0)


def test_a_gateway_that_gave_up_waiting_may_have_been_billed(wire):
    call = wire(w.Raw(b"", 504)).caller(w.VLLM)
    with pytest.raises(CallFailed):
        call()
    assert call.budget.balance().unconfirmed == pytest.approx(call.reservation)


@pytest.mark.parametrize("form", ["seconds", "date", "body"])
def test_the_wait_is_read_in_every_form_and_a_very_long_one_stops_the_job(wire, form):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=7500), usegmt=True)
    replies = {
        "seconds": w.error(429, "Later.", {"retry_after": "7500"}),
        "date": w.error(503, "Later.", {"retry_after": date}),
        "body": google(429, "RESOURCE_EXHAUSTED", "Later.", retryDelay="7499.6s"),
    }
    with pytest.raises(ProviderError, match=r"a wait of 7[45]\d\d s"):
        wire(replies[form]).caller(w.GEMINI, retries=1)()


def failed_at_once(message):
    error = {"code": "rate_limit_exceeded", "message": message}
    failed = w.response("failed", error=error, output=[], usage=None)
    return w.stream(w.response_frames()[0], {"type": "response.failed", "response": failed})


@pytest.mark.parametrize(
    ("settings", "reply"),
    [
        (w.RESPONSES, failed_at_once("Rate limit reached.")),
        (w.RESPONSES, w.stream(w.response_frames()[0], {"type": "error", "code": "server_error"})),
        (w.ANTHROPIC, w.stream(*w.message_frames()[:2], {"error": {"type": "overloaded_error"}})),
        (w.CHAT, w.stream(w.chunk(role="assistant", content=""), {"error": {"code": 429}})),
        (w.GEMINI, w.stream({"usageMetadata": {"promptTokenCount": 9}}, {"error": {"code": 503}})),
    ],
)
def test_a_failure_in_a_stream_before_any_output_costs_nothing(wire, settings, reply):
    call = wire(reply).caller(settings)
    with pytest.raises(CallFailed) as failure:
        call()
    assert failure.value.transient and call.budget.balance() == (0, 0, 0)


@pytest.mark.parametrize("wait", ["1000.2s", "16m40s", "1000000ms", "1000 seconds"])
def test_the_wait_is_read_from_the_words_of_a_failed_stream(wire, wait):
    reply = failed_at_once(f"Limit 30000. Please try again in {wait}. Visit the docs.")
    with pytest.raises(ProviderError, match="a wait of 1000 s"):
        wire(reply).caller(w.RESPONSES, retries=1)()


@pytest.mark.parametrize(
    ("settings", "beat"),
    [
        (w.OPENROUTER, b": OPENROUTER PROCESSING\n\n"),
        (w.OPENROUTER, b" \n"),
        (w.VLLM, w.stream(w.chunk(content="")).body),
        (w.ANTHROPIC, w.stream({"type": "ping"}).body),
        (w.RESPONSES, w.stream({"type": "keepalive"}).body),
    ],
)
def test_a_stream_of_keep_alives_alone_ends(wire, settings, beat):
    call = wire(w.Raw(beat, endless=True)).caller(settings, timeout=0.1)
    with pytest.raises(CallFailed, match=r"only keep-alives|no bytes"):
        call()
    assert call.budget.balance().unconfirmed == pytest.approx(call.reservation)
