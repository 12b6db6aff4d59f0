"""What each provider's replies say, and what they cost."""

import pytest

from abduce.models import CallFailed
from tests.models import wires as w

PRICE = {"input": 2.0, "output": 10.0, "cached_input": 0.5, "cache_write": 2.5}
USUAL_COST = (400 * 2 + 600 * 0.5 + 300 * 10) / 1e6

STREAMS = {
    "chat": (w.CHAT, w.chat_frames()),
    "responses": (w.RESPONSES, w.response_frames()),
    "anthropic": (w.ANTHROPIC, w.message_frames()),
    "gemini": (w.GEMINI, w.candidate_frames()),
}
BODIES = {
    "chat": w.completion(reasoning_content="Hm."),
    "responses": w.response(),
    "anthropic": w.message(),
    "gemini": w.candidate({"text": "Hm.", "thought": True}, {"text": "Hello"}, finish="STOP"),
}
FRAMES_BEFORE_THE_FINISH = {"chat": 4, "responses": 5, "anthropic": 6, "gemini": 3}


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize("name", STREAMS)
def test_thinking_is_paid_for_but_not_read_and_cached_input_is_cheaper(wire, name, streamed):
    settings, frames = STREAMS[name]
    reply = w.stream(*frames) if streamed else w.whole(BODIES[name])
    call = wire(reply).caller(settings, price=PRICE, stream=streamed)
    assert call() == ("Hello", "stop")
    assert (call.receipt.input_tokens, call.receipt.output_tokens) == (1000, 300)
    assert call.receipt.cost_usd == pytest.approx(USUAL_COST) == call.budget.balance().spent


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_cut_anywhere_is_neither_used_nor_cached(wire, name):
    settings, frames = STREAMS[name]
    cuts = [w.stream(*frames[:count]) for count in range(FRAMES_BEFORE_THE_FINISH[name] + 1)]
    last = w.stream(*frames[: len(cuts)]).body
    cuts += [w.Raw(last[:-9]), w.Raw(cuts[-1].body, headers={"content-length": "99999"})]
    cuts += [w.Raw(w.whole(BODIES[name]).body[:-1]), w.whole({})]
    call = wire(*cuts, w.stream(*frames)).caller(settings, price=PRICE, max_tokens=500)
    for _ in cuts:
        with pytest.raises(CallFailed, match="no whole reply"):
            call()
    assert call.budget.balance() == pytest.approx((0, len(cuts) * call.reservation, 0))
    assert call() == ("Hello", "stop")


def incomplete(reason):
    return w.response_frames("incomplete", incomplete_details={"reason": reason})


@pytest.mark.parametrize(
    ("settings", "frames", "finish"),
    [
        (w.CHAT, w.chat_frames("length"), "length"),
        (w.CHAT, w.chat_frames("content_filter"), "content_filter"),
        (w.CHAT, [w.chunk(refusal="No."), *w.chat_frames()[4:]], "content_filter"),
        (w.RESPONSES, incomplete("max_output_tokens"), "length"),
        (w.RESPONSES, incomplete("reasoning_deadline_exceeded"), "length"),
        (w.RESPONSES, incomplete("content_filter"), "content_filter"),
        (w.RESPONSES, w.response_frames(content=[{"type": "refusal"}]), "content_filter"),
        (w.ANTHROPIC, w.message_frames("max_tokens"), "length"),
        (w.ANTHROPIC, w.message_frames("model_context_window_exceeded"), "length"),
        (w.ANTHROPIC, w.message_frames("refusal"), "content_filter"),
        (w.GEMINI, w.candidate_frames("MAX_TOKENS"), "length"),
        (w.GEMINI, [w.candidate(finish="MAX_TOKENS")], "length"),
        (w.GEMINI, w.candidate_frames("RECITATION"), "content_filter"),
        (
            w.GEMINI,
            [w.candidate() | {"promptFeedback": {"blockReason": "OTHER"}}],
            "content_filter",
        ),
    ],
)
def test_truncations_and_refusals_are_named_and_bought_once(wire, settings, frames, finish):
    server = wire(w.stream(*frames))
    call = server.caller(settings, price=PRICE)
    assert call()[1] == call()[1] == finish
    assert len(server.received) == 1
    assert call.budget.spent_usd == pytest.approx(USUAL_COST)


NAMELESS_CALL = [{"index": 0, "function": {"arguments": '{"co'}}]


@pytest.mark.parametrize(
    ("settings", "body"),
    [
        (w.CHAT, w.completion(content=None)),
        (w.CHAT, w.completion("tool_calls", content=None, tool_calls=NAMELESS_CALL)),
        (w.RESPONSES, w.response(output=[{"type": "function_call", "name": "python"}])),
        (w.ANTHROPIC, w.message("tool_use", [{"type": "tool_use", "name": "run", "input": {}}])),
        (w.GEMINI, w.candidate({"functionCall": {"name": "run"}}, finish="STOP")),
        (w.GEMINI, w.candidate(finish="MALFORMED_FUNCTION_CALL")),
    ],
)
def test_nothing_or_an_unasked_tool_call_is_an_empty_reply(wire, settings, body):
    call = wire(w.whole(body)).caller(settings, price=PRICE)
    assert call() == ("", "stop")
    assert call.budget.spent_usd == pytest.approx(USUAL_COST)


OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "It broke."}}
BROKE = {"code": "server_error", "message": "It broke."}


@pytest.mark.parametrize(
    ("settings", "frames"),
    [
        (w.OPENROUTER, [w.chunk(content="Hel"), w.chunk("error") | {"error": BROKE}, "[DONE]"]),
        (w.OPENROUTER, w.chat_frames("error")),
        (w.VLLM, w.chat_frames("abort")),
        (w.VLLM, [w.chunk(content="Hel"), {"object": "error", **BROKE}, "[DONE]"]),
        (w.VLLM, [w.chunk(content="Hel"), {"error": "It broke."}, "[DONE]"]),
        (w.VLLM, [w.chunk(content="Hel") | {"usage": w.CHAT_USAGE}]),
        (w.RESPONSES, [*w.response_frames("failed", error=BROKE), "[DONE]"]),
        (w.RESPONSES, [*w.response_frames()[:3], {"type": "error", **BROKE}]),
        (w.ANTHROPIC, [*w.message_frames()[:5], OVERLOADED]),
        (w.GEMINI, [*w.candidate_frames()[:2], {"error": {"code": 503, "message": "It broke."}}]),
        (w.GEMINI, w.candidate_frames("OTHER")),
    ],
)
def test_a_failure_in_mid_stream_may_be_billed_and_may_be_retried(wire, settings, frames):
    call = wire(w.stream(*frames)).caller(settings)
    with pytest.raises(CallFailed) as failure:
        call()
    assert failure.value.transient
    assert call.budget.balance() == pytest.approx((0, call.reservation, 0))


def test_a_cache_write_costs_its_surcharge(wire):
    frames = w.message_frames(cache_read_input_tokens=0, cache_creation_input_tokens=600)
    call = wire(w.stream(*frames)).caller(w.ANTHROPIC, price=PRICE)
    call()
    assert call.receipt.cost_usd == pytest.approx((400 * 2 + 600 * 2.5 + 300 * 10) / 1e6)


def test_a_long_prompt_is_priced_whole_at_the_higher_tier(wire):
    frames = w.candidate_frames(promptTokenCount=250_000, cachedContentTokenCount=0)
    call = wire(w.stream(*frames)).caller(w.GEMINI)
    call(system="7" * 250_000)
    usual, long = call.profile.tiers[0], call.profile.tiers[200_000]
    assert long.output > usual.output
    assert call.receipt.cost_usd == pytest.approx((250_000 * long.input + 300 * long.output) / 1e6)
    assert call.receipt.cost_usd < call.reservation


@pytest.mark.parametrize(
    "usage",
    [
        {"completion_tokens": 50, "total_tokens": 1300},
        {"completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 250}},
    ],
)
def test_reasoning_counted_apart_from_the_completion_is_paid_for(wire, usage):
    call = wire(w.whole(w.completion(usage={"prompt_tokens": 1000} | usage))).caller(w.VLLM)
    call()
    assert call.receipt.output_tokens == 300
