"""What each provider is sent."""

import json

import pytest

from abduce.errors import ProviderError
from tests.models import wires as w

LONG = "1 2 3 4 " * 1200


def sent(wire, settings, *, system="The puzzle.", picture=False, **more):
    replies = {
        "openai-chat": w.completion(),
        "openai-responses": w.response(),
        "anthropic": w.message(),
        "gemini": w.candidate({"text": "Hello"}, finish="STOP"),
    }
    reply = w.Raw(b"")
    server = wire(reply)
    call = server.caller(settings, **{"api_base": server.host + more.pop("path", "/v1")} | more)
    reply.body = json.dumps(replies[call.profile.endpoint.dialect]).encode()
    assert call(system, picture=picture) == ("Hello", "stop")
    return server.received[0]


def test_openai_gets_a_responses_request_that_it_does_not_keep(wire):
    request = sent(wire, w.RESPONSES, picture=True, reasoning_effort="high")
    assert (request.path, request.headers["authorization"]) == ("/v1/responses", f"Bearer {w.KEY}")
    picture = {"type": "input_image", "image_url": f"data:image/png;base64,{w.PNG}"}
    content = [picture, {"type": "input_text", "text": "The question."}]
    assert request.body == {
        "model": "gpt-6.2-sol",
        "instructions": "The puzzle.",
        "input": [{"role": "user", "content": content}],
        "stream": True,
        "max_output_tokens": 32_000,
        "reasoning": {"effort": "high"},
        "service_tier": "default",
        "store": False,
    }


def test_openai_chat_gets_the_limit_that_covers_reasoning(wire):
    request = sent(wire, w.CHAT, picture=True, reasoning_effort="low")
    assert request.path == "/v1/chat/completions"
    picture = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{w.PNG}"}}
    assert request.body == {
        "model": "gpt-6.2-sol",
        "messages": [
            {"role": "system", "content": "The puzzle."},
            {"role": "user", "content": [picture, {"type": "text", "text": "The question."}]},
        ],
        "stream": True,
        "stream_options": {"include_usage": True},
        "max_completion_tokens": 32_000,
        "reasoning_effort": "low",
        "service_tier": "default",
        "store": False,
    }


def test_anthropic_gets_adaptive_thinking_within_the_limit(wire):
    request = sent(wire, w.ANTHROPIC, picture=True, reasoning_effort="high", path="")
    assert (request.path, request.headers["x-api-key"]) == ("/v1/messages", w.KEY)
    assert request.headers["anthropic-version"] == "2023-06-01"
    source = {"type": "base64", "media_type": "image/png", "data": w.PNG}
    content = [{"type": "image", "source": source}, {"type": "text", "text": "The question."}]
    assert request.body == {
        "model": "claude-sonnet-5-5",
        "system": "The puzzle.",
        "messages": [{"role": "user", "content": content}],
        "stream": True,
        "max_tokens": 32_000,
        "thinking": {"type": "adaptive"},
        "output_config": {"effort": "high"},
    }


@pytest.mark.parametrize("effort", ["minimal", "high", "max"])
@pytest.mark.parametrize("limit", [2000, 32_000])
def test_a_thinking_budget_is_carved_out_of_the_limit(wire, effort, limit):
    haiku = {"model": "anthropic/claude-haiku-4-5"}
    body = sent(wire, haiku, reasoning_effort=effort, max_tokens=limit).body
    assert 1024 <= body["thinking"]["budget_tokens"] < body["max_tokens"] == limit


def test_a_limit_too_small_to_think_in_is_refused_before_sending(wire):
    haiku = {"model": "anthropic/claude-haiku-4-5"}
    with pytest.raises(ProviderError, match="raise its max_tokens"):
        sent(wire, haiku, reasoning_effort="low", max_tokens=1000)


def test_gemini_gets_its_key_in_a_header_and_a_thinking_level(wire):
    request = sent(wire, w.GEMINI, picture=True, reasoning_effort="low", path="")
    assert request.path == "/v1beta/models/gemini-3.1-pro-preview:streamGenerateContent?alt=sse"
    assert request.headers["x-goog-api-key"] == w.KEY
    parts = [{"inlineData": {"mimeType": "image/png", "data": w.PNG}}, {"text": "The question."}]
    assert request.body == {
        "systemInstruction": {"parts": [{"text": "The puzzle."}]},
        "contents": [{"role": "user", "parts": parts}],
        "generationConfig": {"maxOutputTokens": 32_000, "thinkingConfig": {"thinkingLevel": "low"}},
    }


def test_openrouter_may_pick_no_host_dearer_than_the_reservation(wire):
    body = sent(wire, w.OPENROUTER, price={"input": 0.09, "output": 3}, reasoning_effort="low").body
    assert body["provider"] == {"max_price": {"prompt": "0.09", "completion": "3"}}
    assert (body["model"], body["max_tokens"]) == ("deepseek/deepseek-v4-flash", 32_000)
    assert body["reasoning"] == {"effort": "low"}


def test_ollama_is_found_from_its_bare_address_and_sets_its_own_limit(wire):
    request = sent(wire, w.OLLAMA, path="")
    assert (request.path, request.body["model"]) == ("/v1/chat/completions", "gpt-oss:20b")
    assert set(request.body) == {"model", "messages", "stream", "stream_options"}


@pytest.mark.parametrize("model", ["hosted_vllm/org/mine", "openai/org/mine"])
def test_a_compatible_server_gets_plain_chat_with_the_limit_that_all_know(wire, model):
    request = sent(wire, w.VLLM, model=model, temperature=0.5, stream=False)
    assert request.path == "/v1/chat/completions"
    assert request.body.pop("messages")[1] == {"role": "user", "content": "The question."}
    assert request.body == {"model": "org/mine", "max_tokens": 1000, "temperature": 0.5}


def test_a_model_that_cannot_stream_is_not_asked_to(wire):
    assert not sent(wire, {"model": "openai/gpt-5-pro"}, max_tokens=1000).body["stream"]


@pytest.mark.parametrize(
    ("settings", "mark"),
    [
        (w.ANTHROPIC, "cache_control"),
        (w.RESPONSES, "prompt_cache_breakpoint"),
        (w.CHAT, "prompt_cache_breakpoint"),
        ({"model": "openrouter/anthropic/claude-fable-5.2"}, "prompt_cache_breakpoint"),
    ],
)
def test_a_prefix_is_marked_only_if_it_is_long_enough_to_be_cached(wire, settings, mark):
    assert json.dumps(sent(wire, settings, system=LONG).body).count(mark) == 1
    assert mark not in json.dumps(sent(wire, settings).body)


@pytest.mark.parametrize("settings", [{"model": "openai/gpt-5.5"}, w.GEMINI, w.OPENROUTER, w.VLLM])
def test_no_mark_goes_to_a_model_that_takes_none(wire, settings):
    assert "cache" not in json.dumps(sent(wire, settings, system=LONG).body)
