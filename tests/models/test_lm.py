import asyncio
import copy
import pickle
import threading

import dspy
import pytest
from dspy.lm15 import ImagePart, Message, Request

from abduce.errors import BudgetError, InputError
from abduce.models import listening
from tests.models.callers import AT_THE_LIMIT, RESERVATION


def test_copies_share_the_meter_and_cannot_lift_the_limit(serve):
    server = serve("Hello")
    models = server.models()
    lm = copy.deepcopy(models.lm("scripted"))
    lm("Question")
    lm.copy(rollout_id=1, max_tokens=99_999, temperature=1.0)("Question")
    assert models.budget.calls == 2
    assert server.requests[1].body == server.requests[0].body


def test_it_serves_a_stock_predictor_and_is_not_saved_with_it(serve):
    server = serve("<answer>Paris</answer>")
    predictor = dspy.Predict("question -> answer")
    predictor.set_lm(server.models().lm("scripted"))
    assert predictor(question="Which city?").answer == "Paris"
    assert server.url not in str(predictor.dump_state())


def test_what_cannot_be_metered_is_refused_before_it_is_sent(serve):
    server = serve("Hello")
    lm = server.models().lm("scripted")
    linked = Message.user([ImagePart(url=f"{server.url}/picture.png")])
    with pytest.raises(InputError, match="inline pictures"):
        lm(Request(model=lm.model, messages=(linked,)))
    with pytest.raises(InputError, match="rollout_id"):
        lm("Question", n=2)
    assert not server.requests


def test_only_the_innermost_listener_hears_of_a_reply(serve):
    lm, outer, inner = serve("Hello").models().lm("scripted"), [], []
    with listening(lambda *heard: outer.append(heard)):
        with listening(lambda *heard: inner.append(heard)):
            lm("Question")
        asyncio.run(lm.acall("Question"))
    lm("Question")
    assert [(name, receipt.cached) for name, receipt in inner] == [("scripted", False)]
    assert [(name, receipt.cached) for name, receipt in outer] == [("scripted", True)]


def test_twenty_async_calls_overlap_and_share_one_cap(serve):
    all_arrived = threading.Barrier(20, timeout=60)
    server = serve(lambda request: (request.number and all_arrived.wait(), AT_THE_LIMIT)[1])
    lm = server.models(budget=21.5 * RESERVATION).lm("scripted")
    lm("This reply shows that the server keeps to the limit.")

    async def samples():
        calls = [lm.acall("Question", rollout_id=sample) for sample in range(25)]
        return await asyncio.gather(*calls, return_exceptions=True)

    replies = asyncio.run(samples())
    assert replies.count(["Cut"]) == server.most_at_once == 20
    assert sum(isinstance(reply, BudgetError) for reply in replies) == 5


def test_a_pickled_lm_holds_no_key_and_shares_its_cap(serve, monkeypatch):
    monkeypatch.setenv("MY_KEY", "canary-0123456789")
    models = serve("Hello").models(api_key_env="MY_KEY")
    models.lm("scripted")("Question")
    saved = pickle.dumps((models, models.lm("scripted")))
    assert b"canary" not in saved
    loaded, lm = pickle.loads(saved)
    before = models.budget.balance().spent
    assert lm("Another") == loaded.lm("scripted")("Another") == ["Hello"]
    assert loaded.budget.calls == 1
    assert models.budget.balance().spent > before
