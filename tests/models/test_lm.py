import copy

import dspy
import pytest
from dspy.lm15 import ImagePart, Message, Request

from abduce.errors import InputError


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
