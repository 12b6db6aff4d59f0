import json
import traceback

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from abduce.cache import cache_dir, open_store
from abduce.errors import ProviderError
from abduce.models import CallFailed
from abduce.models.failures import AttemptFailed, Unusable
from abduce.models.wire import Wire
from tests.models import wires as w

HELLO = w.whole(w.completion())
FRAMES = w.chat_frames()


@pytest.mark.parametrize(
    "reply",
    [
        HELLO,
        w.Raw(b"\n \n" + json.dumps(w.completion(), indent=2).encode()),
        w.whole(w.completion(None)),
        w.whole(w.completion(content=[{"type": "text", "text": "Hello"}])),
        w.stream(*FRAMES[:-1]),
        w.stream(*FRAMES[:4], *FRAMES[5:]),
        w.Raw(b": keep-alive\n\n" + w.stream(*FRAMES).body.replace(b"\n", b"\r\n").strip()),
        w.Raw(w.stream(*FRAMES).body, headers={"content-type": "application/json"}),
    ],
)
@pytest.mark.parametrize("streamed", [True, False])
def test_a_sloppy_server_is_understood(wire, reply, streamed):
    call = wire(reply).caller(w.VLLM, stream=streamed)
    assert call() == ("Hello", "stop")
    assert call.receipt.output_tokens == 300


@pytest.mark.parametrize(
    "reply",
    [
        w.whole(w.completion(usage=None)),
        w.whole(w.completion(usage={"prompt_tokens": 0, "completion_tokens": 0})),
        w.whole(w.completion(usage={"prompt_tokens": 9})),
        w.whole(w.completion(usage={"prompt_tokens": 9, "completion_tokens": -5})),
        w.Raw(w.stream(*FRAMES[:5]).body, headers={"content-length": "99999"}),
    ],
)
def test_a_reply_with_no_usage_is_kept_and_charged_its_reservation(wire, reply):
    call = wire(reply).caller(w.VLLM)
    assert call() == ("Hello", "stop")
    assert call.budget.balance().spent == pytest.approx(call.reservation)


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"cost": 0.002, "cost_details": {"upstream_inference_cost": 0.002}}, 0.002),
        (
            {"cost": 0.001, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.02}},
            0.021,
        ),
    ],
)
def test_openrouter_is_charged_what_it_says_it_billed(wire, usage, cost):
    call = wire(w.stream(*w.chat_frames(usage=w.CHAT_USAGE | usage))).caller(w.OPENROUTER)
    call()
    assert call.budget.balance().spent == pytest.approx(cost)


@pytest.mark.parametrize(
    ("cells", "read"), [(3000, 2050), (3200, 4096), (3200, 4095), (9000, 6000)]
)
def test_a_prompt_that_ollama_cut_is_an_overflow_and_is_not_cached(wire, cells, read):
    def reply(tokens):
        return w.whole(w.completion(usage={"prompt_tokens": tokens, "completion_tokens": 2}))

    call = wire(reply(read), reply(2 * cells + 20)).caller(w.OLLAMA)
    with pytest.raises(CallFailed, match=r"overflows.*OLLAMA_CONTEXT_LENGTH"):
        call(system="7 " * cells)
    assert call(system="7 " * cells) == ("Hello", "stop")


@pytest.mark.parametrize("form", ["document", "one event", "many events", "no JSON"])
def test_a_50_mb_reply_is_a_truncation_and_stays_out_of_the_cache(wire, form):
    text = "x" * 50_000_000
    replies = {
        "document": lambda: w.Raw(HELLO.body.replace(b"Hello", text.encode())),
        "one event": lambda: w.Raw(w.stream(*FRAMES).body.replace(b"Hel", text.encode())),
        "many events": lambda: w.Raw(w.stream(w.chunk(content=text[:5000])).body * 10_000),
        "no JSON": lambda: w.Raw(text.encode()),
    }
    call = wire(replies[form]()).caller(w.VLLM)
    assert call() == ("", "length")
    assert call.budget.balance().spent == pytest.approx(call.reservation)
    assert open_store(cache_dir() / "replies").size()[1] < 100_000


def test_an_emoji_split_between_events_is_joined_and_half_of_one_is_replaced(wire):
    halves = [w.chunk(content="\ud83d"), w.chunk(content="\ude00 \ud83d"), w.chunk("stop")]
    assert wire(w.stream(*halves)).caller(w.VLLM)() == ("😀 \ufffd", "stop")


def test_a_web_page_is_blamed_on_the_address(wire):
    call = wire(w.Raw(b"<html></html>", headers={"content-type": "text/html"})).caller(w.VLLM)
    with pytest.raises(ProviderError, match="check its api_base"):
        call()


ECHOES = [
    w.error(401, f"Incorrect API key provided: {w.KEY}"),
    w.error(400, "x" * 290 + w.KEY),
    w.whole({"headers": {"authorization": w.KEY}}, 500),
    w.stream(w.chunk(content="a"), {"error": {"message": w.KEY}}),
    w.stream(w.chunk(content=w.KEY[:12]), w.chunk(content=w.KEY[12:]), w.chunk("stop")),
    w.Raw(b"", 302, {"location": f"/login?key={w.KEY}"}),
    w.Raw(b"", headers={"content-length": w.KEY}),
]


@pytest.mark.parametrize("reply", ECHOES)
def test_an_echoed_key_is_in_no_reply_or_error(wire, reply):
    call = wire(reply).caller(w.VLLM)
    try:
        shown = call()[0] + call()[0]
    except (CallFailed, ProviderError) as error:
        shown = "".join(traceback.format_exception(error))
    assert "[key]" in shown and w.KEY[:8] not in shown


@pytest.mark.parametrize("model", [w.RESPONSES, w.ANTHROPIC, w.GEMINI, w.OPENROUTER])
def test_the_usual_key_does_not_follow_a_custom_address(wire, monkeypatch, model):
    for name in ("OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE", "OPENROUTER"):
        monkeypatch.setenv(f"{name}_API_KEY", w.KEY)
    server = wire(w.error(401, "Who are you?"))
    with pytest.raises(ProviderError, match="no key was sent"):
        server.caller(model, api_key_env=None)()
    assert w.KEY not in repr(server.received)


@pytest.mark.parametrize("status", [301, 307])
def test_a_redirect_is_not_followed(wire, status):
    other = wire(HELLO)
    server = wire(w.Raw(HELLO.body, status, {"location": f"{other.host}/v1/chat/completions"}))
    with pytest.raises(ProviderError, match=f"redirects to {other.host}"):
        server.caller(w.VLLM)()
    assert not other.received


def test_a_proxy_sees_nothing_of_a_local_model(wire, monkeypatch):
    proxy = wire(HELLO)
    for name in ("http_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.host)
    assert wire(HELLO).caller(w.VLLM)() == ("Hello", "stop")
    assert not proxy.received


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[step], (*path, step))


def replaced(value, path, new):
    if not path:
        return new
    value = value.copy()
    value[path[0]] = replaced(value[path[0]], path[1:], new)
    return value


@settings(max_examples=250, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_any_field_of_any_type_gives_a_sound_reply_or_a_sorted_failure(garbled, data):
    reply, wires = garbled
    sender, frames = data.draw(st.sampled_from(wires))
    path = data.draw(st.sampled_from(list(places(frames))[1:]))
    odd = st.sampled_from(
        [None, True, -1, 1e999, float("nan"), 10**400, "", "x", [], [1], {"a": 1}]
    )
    reply.body = w.stream(*replaced(frames, path, data.draw(odd))).body
    request = w.Request(model="m", messages=(w.Message.user("Hi"),))
    try:
        sent = sender.send(request, lambda: None)
    except (AttemptFailed, Unusable):
        return
    assert isinstance(sent.text, str) and sent.finish in ("stop", "length", "content_filter")
    assert 0 < sent.cost(sender._profile, 100) < 10


@pytest.fixture
def garbled(wire):
    server = wire(reply := w.Raw(b""))
    failed = {"error": {"code": 429, "message": "Later.", "details": [{"retryDelay": "1s"}]}}
    formats = [
        (w.OPENROUTER, w.chat_frames(usage=w.CHAT_USAGE | {"cost": 0.01})),
        (w.RESPONSES, w.response_frames()),
        (w.ANTHROPIC, w.message_frames()),
        (w.GEMINI, w.candidate_frames()),
        (w.GEMINI, [failed]),
    ]
    return reply, [(Wire(server.caller(model).profile), frames) for model, frames in formats]
