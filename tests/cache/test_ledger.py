import pytest

from abduce.cache import Ledger, clear_idle_accounts, dollars


def test_the_cap_can_be_met_exactly_and_not_passed():
    ledger = Ledger("job")
    assert [ledger.try_reserve(0.1, cap=0.3)[0] for _ in range(4)] == [True, True, True, False]
    for paid in (0.1, None, 0):
        ledger.settle(0.1, paid)
    assert ledger.balance() == (0.1, 0.1, 0)


def test_accounts_share_nothing():
    Ledger("one").settle(0, 1)
    assert Ledger("two").balance() == (0, 0, 0)


def test_a_reservation_whose_holder_is_gone_is_unconfirmed():
    ledger = Ledger("job")
    ledger.try_reserve(0.25, cap=1)
    assert Ledger("job").balance() == (0, 0, 0.25)
    del ledger
    assert Ledger("job").balance() == (0, 0.25, 0)


def test_clearing_spares_the_account_of_a_job_between_calls():
    running, finished = Ledger("running"), Ledger("finished")
    for ledger in (running, finished):
        ledger.try_reserve(0.5, cap=1)
        ledger.settle(0.5, 0.25)
    del ledger, finished
    clear_idle_accounts()
    assert (running.balance().spent, Ledger("finished").balance().spent) == (0.25, 0)


@pytest.mark.parametrize(
    ("usd", "shown"),
    [
        (0, "$0.00"),
        (0.000123, "$0.00012"),
        (0.05, "$0.05"),
        (0.0999, "$0.10"),
        (1234.5, "$1,234.50"),
    ],
)
def test_small_amounts_do_not_show_as_nothing(usd, shown):
    assert dollars(usd) == shown
