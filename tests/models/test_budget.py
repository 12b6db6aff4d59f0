import copy
import re
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abduce.errors import BudgetError, InputError, StoppedError
from abduce.models import Budget
from abduce.models.budget import Reservation
from tests.models.callers import (
    AT_THE_LIMIT,
    COST_AT_THE_LIMIT,
    RESERVATION,
    at_once,
    in_processes,
    outcomes,
    until,
)
from tests.scripted import Reply


def test_64_calls_at_their_token_limit_stay_under_the_cap_and_use_it_up(serve):
    server = serve(AT_THE_LIMIT, latency=0.02)
    models = server.models(budget=0.1, concurrency=64)
    results = at_once(models.lm("scripted"), range(64))
    billed = len(server.requests) * COST_AT_THE_LIMIT
    assert 0.1 - RESERVATION < billed <= 0.1
    assert models.budget.balance() == pytest.approx((billed, 0, 0))
    assert sum(isinstance(result, BudgetError) for result in results) == 64 - len(server.requests)


def test_calls_wait_for_reservations_to_settle_rather_than_fail(serve):
    server = serve(Reply("Short", usage={"prompt_tokens": 5, "completion_tokens": 5}), 0.002)
    models = server.models(budget=2.5 * RESERVATION)
    assert at_once(models.lm("scripted"), range(32)) == ["Short"] * 32
    assert server.most_at_once <= 2


def test_a_retry_needs_a_reservation_of_its_own(serve):
    server = serve(Reply(drop=True))
    models = server.models(budget=2.5 * RESERVATION)
    with pytest.raises(BudgetError, match="is unconfirmed"):
        models.lm("scripted")("Question")
    assert len(server.requests) == 2
    assert models.budget.balance() == pytest.approx((0, 2 * RESERVATION, 0))


def test_a_server_that_ignores_the_token_limit_raises_later_reservations(serve):
    server = serve(Reply("Long", usage={"prompt_tokens": 1, "completion_tokens": 10_000}))
    models = server.models(budget=0.1, concurrency=1)
    at_once(models.lm("scripted"), range(8))
    assert models.budget.balance().spent == pytest.approx(2 * 0.040001)


def test_two_processes_share_one_cap(serve):
    server = serve(AT_THE_LIMIT, latency=0.05)
    children = in_processes(server, 0.1, range(20), range(20, 40))
    assert (outcomes(children[0]) + outcomes(children[1])).count("Cut") == len(server.requests)
    billed = len(server.requests) * COST_AT_THE_LIMIT
    assert 0.1 - RESERVATION < billed <= 0.1
    assert Budget(0.1, "shared").balance() == pytest.approx((billed, 0, 0))


def test_a_kill_leaves_calls_in_flight_unconfirmed_and_frees_their_requests(serve):
    killed = threading.Event()
    server = serve(lambda request: killed.wait(60) and AT_THE_LIMIT)
    (child,) = in_processes(server, 5, range(3))
    until(lambda: len(server.requests) == 3)
    budget = Budget(4.5 * RESERVATION, "shared")
    assert budget.balance() == pytest.approx((0, 0, 3 * RESERVATION))
    child.kill()
    child.communicate()
    killed.set()
    assert budget.balance() == pytest.approx((0, 3 * RESERVATION, 0))
    assert at_once(server.models(budget).lm("scripted"), range(3)).count("Cut") == 1


CALLS = st.tuples(st.floats(1e-6, 0.5), st.none() | st.floats(0, 1))


@settings(max_examples=40)
@given(cap=st.floats(0, 2), calls=st.lists(CALLS, max_size=24))
def test_what_could_be_billed_never_passes_the_cap(cap, calls):
    budget, exposure, guard = Budget(cap), {}, threading.Lock()

    def call(number, worst, share):
        try:
            budget.reserve(lambda: Reservation(worst))
        except BudgetError:
            return worst
        with guard:
            exposure[number] = worst
            assert sum(exposure.values()) <= cap + 1e-9
        with guard:
            exposure[number] = worst * (1 if share is None else share)
        budget.settle(Reservation(worst), None if share is None else worst * share)
        return None

    with ThreadPoolExecutor(8) as pool:
        refused = list(pool.map(lambda item: call(item[0], *item[1]), enumerate(calls)))
    balance = budget.balance()
    assert sum(balance) == pytest.approx(sum(exposure.values()), abs=1e-7)
    assert balance.reserved == budget.in_flight == 0
    assert all(sum(balance) + worst > cap - 1e-7 for worst in filter(None, refused))


@given(spent=st.floats(0, 1e5), wanted=st.floats(1e-7, 1e5))
def test_the_budget_that_the_error_names_fits(spent, wanted):
    account = uuid.uuid4().hex
    small = Budget(spent + 1e-8, account)
    small.settle(small.reserve(lambda: Reservation(spent)), spent)
    with pytest.raises(BudgetError) as refusal:
        small.reserve(lambda: Reservation(wanted))
    named = float(re.search(r"A budget of \$([\d.]+) would", str(refusal.value))[1])
    assert Budget(named, account).reserve(lambda: Reservation(wanted)).usd == wanted
    assert named <= 1.11 * (sum(small.balance()))


def test_a_halt_reaches_calls_that_wait_for_money():
    budget = Budget(1)
    budget.reserve(lambda: Reservation(1))
    with ThreadPoolExecutor(2) as pool:
        waiting = [pool.submit(budget.reserve, lambda: Reservation(0.5)) for _ in range(2)]
        budget.halt(StoppedError("interrupted"))
    assert [str(call.exception()) for call in waiting] == ["interrupted"] * 2


def test_a_free_model_runs_on_no_budget(serve):
    models = serve("Free").models(budget=0, price={"input": 0, "output": 0})
    assert models.lm("scripted")("Question") == ["Free"]


def test_a_copy_is_the_same_cap():
    budget = Budget(1)
    assert copy.deepcopy(budget) is budget


@pytest.mark.parametrize("usd", [-1, float("nan"), float("inf")])
def test_a_budget_that_caps_nothing_is_refused(usd):
    with pytest.raises(InputError, match="number of dollars"):
        Budget(usd)
