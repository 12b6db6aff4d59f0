import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from abduce.models import Config, Models
from tests.models.wires import Caller
from tests.scripted import Reply

LONG = "1 2 3 4 " * 300
DISCOUNT = {"input": 1, "output": 4, "cached_input": 0.1}


def four_calls(server, system, **more):
    call = Caller(Models(config=Config(models={"m": server.settings(retries=0, **more)})))
    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(call, system, sample=sample) for sample in range(4)]
    return sorted("lost" if done.exception() else done.result()[0] for done in calls)


@pytest.mark.parametrize(("first", "outcome"), [("alone", "alone"), (Reply(status=503), "lost")])
def test_the_first_call_on_a_cacheable_prefix_goes_alone_and_the_rest_together(
    serve, first, outcome
):
    rest = threading.Barrier(3, timeout=10)

    def script(request):
        if request.number:
            rest.wait()
            return "together"
        return first if len(server.requests) == 1 else "crowded"

    server = serve(script, latency=0.1)
    assert four_calls(server, LONG, price=DISCOUNT) == [outcome, *["together"] * 3]


@pytest.mark.parametrize(("system", "more"), [("Short.", {"price": DISCOUNT}), (LONG, {})])
def test_no_call_waits_where_that_would_save_nothing(serve, system, more):
    everyone = threading.Barrier(4, timeout=10)
    server = serve(lambda request: str(everyone.wait()))
    assert four_calls(server, system, **more) == ["0", "1", "2", "3"]
