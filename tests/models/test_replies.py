import json
from pathlib import Path

import pytest

from abduce.cache import cache_dir, digest, open_store
from abduce.errors import StoppedError
from abduce.models import CallFailed, Config, Models, origin_of, receipt_of, why_unfinished
from tests.models import wires as w
from tests.scripted import Reply

QUESTION = (w.Message.user("Question"),)


def ask(models, kind=None):
    lm = models.lm(models.names[0], kind)
    return lm(w.Request(model=lm.model, messages=QUESTION), rollout_id="0")


def needing(tokens):
    def script(request):
        limit = request.body["max_tokens"]
        usage = {"prompt_tokens": 10, "completion_tokens": min(tokens, limit)}
        return Reply("Text", "stop" if tokens <= limit else "length", usage)

    return script


def test_a_finished_reply_serves_any_limit_that_it_fits_under(serve):
    server = serve(needing(500))
    replies = [ask(server.models(max_tokens=limit)) for limit in (400, 300, 1000, 500, 9000, 400)]
    assert [request.body["max_tokens"] for request in server.requests] == [400, 1000]
    assert [why_unfinished(reply) is None for reply in replies] == [0, 0, 1, 1, 1, 0]
    assert "truncated at 400 tokens" in why_unfinished(replies[0])
    assert len({origin_of(reply) for reply in replies}) == 1


def test_a_cached_reply_is_priced_when_it_is_read(serve):
    server = serve(needing(500))
    free = server.models(price=None, max_tokens=600)
    assert receipt_of(ask(free)).cost_usd == 0
    receipt = receipt_of(ask(server.models(price={"input": 100, "output": 10})))
    assert receipt.cached and receipt.cost_usd == pytest.approx(0.006)


def stored_by_version_1(model, limit, finish="stop", output=20_000, usd=0.0):
    """As that version named and wrote it."""
    identity = digest("openai", None, model, (limit, None, None))
    entry = {"text": "Old", "finish": finish, "input_tokens": 1000, "output_tokens": output}
    key = digest(identity, [None, ["user", "Question"]], "0")
    open_store(cache_dir() / "replies").put(key, entry | {"cost_usd": usd, "seconds": 1})
    return identity


def offline(model, limit=None, **options):
    config = Config(models={"m": {"model": f"openai/{model}", "max_tokens": limit}})
    return Models(config=config, offline=True, **options)


@pytest.mark.parametrize("kind", ["grid", "text"])
@pytest.mark.parametrize("finish", ["stop", "length"])
@pytest.mark.parametrize("model", ["gpt-6.2-sol", "gpt-5.2"])
def test_an_old_reply_serves_the_same_config_whatever_the_new_defaults(model, kind, finish):
    identity = stored_by_version_1(model, 32_000, finish)
    assert offline(model).profile("m", kind).identity == identity
    assert [origin_of(ask(offline(model), kind)) for _ in range(2)] == [identity] * 2


def test_an_old_reply_keeps_its_name_and_its_discount_when_the_limit_is_raised():
    usd = (400 * 2 + 600 * 0.1 + 500 * 10) / 1e6
    identity = stored_by_version_1("gpt-6.2-sol", 1000, output=500, usd=usd)
    for models in (offline("gpt-6.2-sol", 1000, max_tokens=5000), offline("gpt-6.2-sol", 2000)):
        reply = ask(models)
        assert (origin_of(reply), receipt_of(reply).cost_usd) == (identity, pytest.approx(usd))


def test_an_old_truncated_reply_does_not_serve_a_raised_limit():
    stored_by_version_1("gpt-6.2-sol", 32_000, "length", 32_000)
    with pytest.raises(StoppedError, match="not in the cache"):
        ask(offline("gpt-6.2-sol", max_tokens=64_000))


def test_an_entry_of_version_2_is_read():
    ((key, entry),) = json.loads(
        Path(__file__).with_name("stored-reply-2.json").read_text()
    ).items()
    open_store(cache_dir() / "replies").put(key, entry)
    receipt = receipt_of(ask(offline("gpt-6.2-sol")))
    assert (receipt.output_tokens, receipt.cached) == (300, True)


def paused(text, token):
    frame = w.candidate({"text": text}, finish="CONTINUATION")
    frame["candidates"][0]["continuationToken"] = token
    return w.stream(frame)


def test_a_reply_that_gemini_paused_is_continued_and_no_part_is_bought_twice(wire):
    last = w.stream(w.candidate({"text": "lo"}, finish="STOP"))
    server = wire(paused("He", "b25l"), w.error(503, "Busy."), paused("l", "dHdv"), last)
    call = server.caller(w.GEMINI)
    with pytest.raises(CallFailed):
        call()
    assert call() == call() == ("Hello", "stop")
    tokens = [request.body.get("continuationToken") for request in server.received]
    assert tokens == [None, "b25l", "b25l", "dHdv"]
    assert call.receipt.output_tokens == 900
    assert call.budget.balance() == pytest.approx((call.receipt.cost_usd, 0, 0))


@pytest.mark.parametrize(
    ("replies", "limit", "sent"),
    [
        ([paused("Hel", "b25l")], 300, 1),
        ([paused("Hel", None)], 9000, 1),
        ([paused("Hel", "b25l"), w.error(400, "Expired.")], 9000, 2),
    ],
)
def test_a_paused_reply_that_cannot_go_on_is_a_truncation(wire, replies, limit, sent):
    server = wire(*replies)
    call = server.caller(w.GEMINI, max_tokens=limit, retries=7)
    assert call() == call() == ("Hel", "length")
    assert len(server.received) == sent


def test_a_refusal_shows_its_category(wire):
    frames = w.message_frames("refusal")
    frames[-2]["delta"]["stop_details"] = {"type": "refusal", "category": "reasoning_extraction"}
    settings = w.ANTHROPIC | {"api_base": wire(w.stream(*frames)).host}
    for _ in range(2):
        reply = ask(Models(config=Config(models={"m": settings})))
        assert why_unfinished(reply).endswith("(category: reasoning_extraction)")
